#include "plan/plan.h"

#include "base/testing/support.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

// Node b sends four bytes of a block to node a, which stages them.
class PlanRules : public testing::Test {
 protected:
  static BlockRef Block(int64_t id) { return {"plain", "pool", id, 1, 8}; }

  Step& sender() { return plan_.steps[0]; }
  Step& receiver() { return plan_.steps[1]; }
  BlockRead& read() { return std::get<BlockRead>(sender().inputs[0].from); }
  Sink& sink() { return std::get<Sink>(receiver().outputs[0].to); }

  // Also undoes the damage, for the next case.
  testing::AssertionResult Refused(std::string_view words) {
    return FailsWith(ValidatePlan(std::exchange(plan_, sound_)), ErrorCode::kInvalidArgument,
                     words);
  }

  const Ranges four_ = Span(0, 4);
  const Plan sound_{
      .steps = {{"b", {{four_, BlockRead{Block(1), four_}}}, {{{1}, four_, Stream{7}}}},
                {"a",
                 {{four_, Stream{7}}},
                 {{{1}, four_, Sink{Sink::Kind::kStagedBlock, 0, four_, Block(2)}}}}}};
  Plan plan_ = sound_;
};

TEST_F(PlanRules, AcceptsASoundPlan) {
  EXPECT_TRUE(IsOk(ValidatePlan(plan_)));
  plan_.steps.push_back(sender());
  EXPECT_THAT(NodesOf(plan_), testing::ElementsAre("a", "b"));
}

TEST_F(PlanRules, Limits) {
  plan_.slice_bytes = kMinSliceBytes - 1;
  EXPECT_TRUE(Refused("slice"));
  plan_.slice_bytes = kMaxSliceBytes + 1;
  EXPECT_TRUE(Refused("slice"));
  plan_.steps.clear();
  EXPECT_TRUE(Refused("steps"));
  plan_.steps.resize(kMaxSteps + 1);
  EXPECT_TRUE(Refused("steps"));
  plan_.steps.resize(2 + kMaxPortsPerNode / 2,
                     {"a", sender().inputs, {{{1}, four_, Sink{.ranges = four_}}}});
  EXPECT_TRUE(Refused("a has more than 1024"));
  read().block.bytes = UINT64_MAX;
  EXPECT_TRUE(Refused("2^62"));
}

TEST_F(PlanRules, StepsAreComplete) {
  sender().node.clear();
  EXPECT_TRUE(Refused("step 0: it names no node"));
  sender().inputs.clear();
  EXPECT_TRUE(Refused("at least one input"));
  receiver().outputs.clear();
  EXPECT_TRUE(Refused("one output"));
  receiver().outputs[0].row = {1, 2};
  EXPECT_TRUE(Refused("step 1: output 0: it has 2 coefficients"));
}

TEST_F(PlanRules, EveryListOfRangesIsChecked) {
  const Ranges wrapping = {{UINT64_MAX - 1, 4}};
  sender().inputs[0].at = wrapping;
  EXPECT_TRUE(Refused("2^62"));
  sender().outputs[0].at = wrapping;
  EXPECT_TRUE(Refused("2^62"));
  read().ranges = wrapping;
  EXPECT_TRUE(Refused("2^62"));
  sink().ranges = wrapping;
  EXPECT_TRUE(Refused("2^62"));
}

TEST_F(PlanRules, BothEndsOfAPortAgreeOnItsLength) {
  read().ranges = Span(0, 5);
  EXPECT_TRUE(Refused("4 positions for ranges of 5"));
  receiver().inputs[0].at = Span(0, 3);
  EXPECT_TRUE(Refused("carries 4 bytes, not 3"));
  sink().ranges = {};
  EXPECT_TRUE(Refused("4 positions for ranges of 0"));
}

TEST_F(PlanRules, AStreamJoinsOneSenderToOneLaterReceiver) {
  std::swap(sender(), receiver());
  EXPECT_TRUE(Refused("no earlier step sends stream 7"));
  sender().inputs[0].from = Stream{7};
  EXPECT_TRUE(Refused("no earlier step sends stream 7"));
  plan_.steps.pop_back();
  EXPECT_TRUE(Refused("no receiver"));
  plan_.steps.push_back(sender());
  EXPECT_TRUE(Refused("two senders"));
  plan_.steps.push_back(receiver());
  EXPECT_TRUE(Refused("two receivers"));
}

TEST_F(PlanRules, NothingDependsOnAnOptionalStep) {
  sender().optional = true;
  EXPECT_TRUE(Refused("only take fingerprints"));
  receiver().optional = true;
  EXPECT_TRUE(Refused("only read blocks"));
}

TEST_F(PlanRules, Sinks) {
  sink().ranges = Span(5, 4);
  EXPECT_TRUE(Refused("up to byte 9"));
  receiver().outputs.push_back(receiver().outputs[0]);
  sink().kind = Sink::Kind::kAddToBase;
  EXPECT_TRUE(Refused("twice"));
  receiver().outputs.push_back(receiver().outputs[0]);
  sink().kind = Sink::Kind::kOrderedStream;
  EXPECT_TRUE(Refused("shares label 0"));
}

TEST_F(PlanRules, TheReferencePadsMovesAndAddsToABase) {
  read().ranges = {{5, 2, 2, 2}};  // Its last byte is past the block's end.
  receiver().outputs[0].row = {2};
  sink() = {Sink::Kind::kAddToBase, 3, {{0, 1, 2, 4}}, Block(2), {}, Block(1)};
  ASSERT_TRUE(IsOk(ValidatePlan(plan_)));
  const auto outcome = reference::Run(
      plan_, [](const auto&, const auto&) { return reference::Bytes{1, 1, 1, 1, 1, 5, 6, 7}; });
  EXPECT_EQ(outcome.digested.at(3), (reference::Bytes{10, 0, 12, 0, 14, 0, 0}));
  EXPECT_EQ(outcome.sinks.at(Sink::Kind::kAddToBase).at(3),
            (reference::Bytes{11, 1, 13, 1, 15, 5, 6, 7}));
}

}  // namespace
}  // namespace stripeline
