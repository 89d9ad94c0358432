#include "plan/cost.h"

#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

// Block 0 of an RS-6-3 group is lost. An ordinary link carries a block a second.
class CostModel : public testing::Test {
 protected:
  static constexpr uint64_t kBlock = 64 * kMiB;
  static constexpr double kSliceSeconds = double{kDefaultSliceBytes} / kBlock;

  Cost CostOf(std::string_view scheme) const {
    return EstimateCost(*PlanRepair(scheme, task_, topology_), topology_);
  }
  Topology::Host& Host(const std::string& node) {
    return topology_.hosts.emplace(node, topology_.default_host).first->second;
  }

  RepairTask task_ = TaskToRebuild(MakeStripe("rs-6-3", kMiB, 6 * kBlock), {0});
  Topology topology_{.default_host = {.link_rate = kBlock}};
};

TEST_F(CostModel, SchemesMoveTheSameBytesInDifferentTimes) {
  EXPECT_DOUBLE_EQ(CostOf("chain").seconds, 1 + 6 * kSliceSeconds);
  EXPECT_DOUBLE_EQ(CostOf("ppr").seconds, 2 + 3 * kSliceSeconds);
  EXPECT_DOUBLE_EQ(CostOf("conventional").seconds, 6 + kSliceSeconds);
  EXPECT_EQ(CostOf("conventional").bottleneck, "the link into t0");
  for (const std::string& scheme : RepairSchemes()) {
    EXPECT_EQ(CostOf(scheme).network_bytes, 6 * kBlock);
    EXPECT_EQ(CostOf(scheme).cross_rack_bytes, 0);
  }
}

TEST_F(CostModel, ASlowSenderOrPairHoldsUpAChain) {
  Host("s1").link_rate = kBlock / 2.0;
  EXPECT_EQ(CostOf("chain").bottleneck, "the link out of s1");
  topology_.pair_rates[{"s4", "s3"}] = 1;  // The chain runs the other way.
  topology_.pair_rates[{"s3", "s4"}] = kBlock / 4.0;
  EXPECT_EQ(CostOf("chain").bottleneck, "the path from s3 to s4");
  EXPECT_DOUBLE_EQ(CostOf("chain").seconds, 4 + (2 + 4 + 4) * kSliceSeconds);
}

TEST_F(CostModel, UplinksAreSharedInEachDirection) {
  Host("s1").rack = Host("s2").rack = "/far";
  topology_.uplink_rates["/far"] = kBlock / 5.0;
  EXPECT_EQ(CostOf("chain").cross_rack_bytes, kBlock);
  EXPECT_EQ(CostOf("conventional").cross_rack_bytes, 2 * kBlock);
  EXPECT_EQ(CostOf("conventional").bottleneck, "the uplink out of rack /far");
  EXPECT_NEAR(CostOf("conventional").seconds, 10, 0.01);
  topology_.default_uplink_rate = kBlock / 7.0;
  EXPECT_EQ(CostOf("chain").bottleneck, "the uplink into rack /default-rack");
}

TEST_F(CostModel, ReadsAndWritesShareADisk) {
  task_.targets[0].node = "s6";
  topology_.default_host.disk_rate = kBlock;
  const Cost cost = CostOf("chain");
  EXPECT_EQ(cost.disk_bytes.at("s6"), 2 * kBlock);
  EXPECT_EQ(cost.disk_bytes.at("s8"), kBlock);  // A spare.
  EXPECT_EQ(cost.bottleneck, "the disk of s6");
  EXPECT_EQ(cost.network_bytes, 5 * kBlock);
}

TEST_F(CostModel, PaddingIsNotRead) {
  task_ = TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {0});
  EXPECT_EQ(CostOf("chain").disk_bytes.at("s2"), 4);
}

TEST_F(CostModel, CountsOrderedStreamsAndBaseBlocks) {
  const Ranges part = Span(0, 10);
  const BlockRef block{"plain", "pool", 1, 1, 100};
  const Sink stream{Sink::Kind::kOrderedStream, 0};
  const Sink sum{Sink::Kind::kAddToBase, 1, part, block, {}, block};
  const Step step{"a", {{part, BlockRead{block, part}}}, {{{1}, part, stream}, {{1}, part, sum}}};
  const Plan plan{.steps = {step}};
  ASSERT_TRUE(IsOk(ValidatePlan(plan)));
  const Cost cost = EstimateCost(plan, topology_);
  EXPECT_TRUE(cost.transfers == (std::vector<Transfer>{{"a", "", 10}}));
  EXPECT_EQ(cost.disk_bytes.at("a"), 210);
}

}  // namespace
}  // namespace stripeline
