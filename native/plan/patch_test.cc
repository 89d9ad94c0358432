#include "plan/patch.h"

#include <random>

#include "coding/testing/groups.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

using reference::Bytes;
using ::testing::HasSubstr;

constexpr int64_t kBatchId = 5;

// A group with random changes, on nodes in random racks. Block i is on node "ni".
struct PatchCase {
  PatchCase(std::string_view code, uint64_t seed)
      : random(seed),
        stripe(MakeStripe(code, 64, 1 + random() % 3000)),
        task{.base = {"plain", "p", 1000, 1, stripe},
             .group = {"plain", "p", 2000, 2, stripe},
             .skipped_bytes = random() % 9},
        data(RandomBytes(stripe.data_bytes(), seed)),
        before(EncodeGroup(stripe, data)),
        batch(task.skipped_bytes) {
    const uint64_t gap = 1 + random() % 1000;
    for (uint64_t at = random() % gap; at < data.size(); at += random() % gap) {
      const uint64_t bytes = std::min<uint64_t>(1 + random() % 200, data.size() - at);
      task.changes.push_back({at, bytes});
      for (const uint8_t byte : RandomBytes(bytes, random())) batch.push_back(data[at++] = byte);
    }
    task.batch = {{"plain", "p", kBatchId, 1, batch.size()}, {"x", "n1"}};
    const uint64_t racks = 1 + random() % 5;
    for (const int index : SurvivorsOf(stripe, {})) {
      task.targets.push_back({index, fmt::format("n{}", index)});
      topology.hosts[task.targets.back().node].rack = fmt::format("/r{}", random() % racks);
    }
  }

  reference::Outcome Run(const Plan& plan) const {
    EXPECT_TRUE(std::ranges::all_of(plan.steps, reference::FingerprintsOnlyItsOwnReads));
    return reference::Run(plan, [this](const std::string& node, const BlockRef& block) {
      if (block.id == kBatchId) return batch;
      EXPECT_EQ(node, fmt::format("n{}", block.id - task.base.id));
      return before.at(block.id - task.base.id);
    });
  }

  std::mt19937_64 random;
  Stripe stripe;
  PatchTask task;
  Bytes data;
  Blocks before;
  Bytes batch;
  Topology topology;
};

TEST(PatchPlanTest, GivesAFreshEncodeAndCrossesRacksAsItSays) {
  for (const char* code : {"rs-3-2", "rs-6-3", "rs-10-4", "xor-2-1", "rs-legacy-6-3"}) {
    for (uint64_t seed = 1; seed <= 150; ++seed) {
      SCOPED_TRACE(fmt::format("{}, seed {}", code, seed));
      PatchCase given(code, seed);
      if (seed % 3 == 0) given.task.targets.pop_back();
      const Result<PatchPlan> patch = PlanPatch(given.task, given.topology);
      ASSERT_TRUE(IsOk(patch));
      reference::Outcome outcome = given.Run(patch->plan);
      const Blocks after = EncodeGroup(given.stripe, given.data);
      ASSERT_EQ(outcome.sinks[Sink::Kind::kAddToBase].size(), given.task.targets.size());
      for (const Target& target : given.task.targets) {
        ASSERT_EQ(outcome.sinks[Sink::Kind::kAddToBase][target.index], after[target.index]);
      }
      uint64_t crossed = 0;
      for (const auto& [ends, bytes] : outcome.sent) {
        const Topology& racks = given.topology;
        if (racks.HostOf(ends.first).rack != racks.HostOf(ends.second).rack) crossed += bytes;
      }
      ASSERT_EQ(crossed, patch->cross_rack_bytes);
    }
  }
}

TEST(PatchPlanTest, OnlyChangedBlocksAndTheParitiesAreRewritten) {
  PatchCase given("rs-6-3", 1);
  ASSERT_GT(given.data.size(), 6 * 64U);
  const auto repeated = [&given] {
    int count = 0;
    const Plan plan = PlanPatch(given.task, given.topology)->plan;
    for (const Step& step : plan.steps) {
      const Sink* sink = std::get_if<Sink>(&step.outputs.front().to);
      count += static_cast<int>(sink != nullptr && sink->repeats_base());
    }
    return count;
  };
  given.task.changes = Span(70, 1);
  EXPECT_EQ(repeated(), 5);
  given.task.changes.clear();
  EXPECT_EQ(repeated(), 9);
}

TEST(PatchPlanTest, RefusesWhatItCannotDo) {
  const PatchTask sound = PatchCase("rs-6-3", 1).task;
  PatchTask task = sound;
  const auto refusal = [&] {
    const Status status = ValidateTask(std::exchange(task, sound));
    return status.ok() ? "" : status.error().message;
  };
  task.changes = Span(0, 1);
  task.targets.erase(task.targets.begin());
  EXPECT_THAT(refusal(), HasSubstr("block 0 changes, and has no node"));
  task.changes = Span(task.group.stripe.data_bytes(), 1);
  EXPECT_THAT(refusal(), HasSubstr("passes the end"));
  task.skipped_bytes += 1;
  EXPECT_THAT(refusal(), HasSubstr("batch is shorter"));
  task.targets[1].node = task.targets[0].node;
  EXPECT_THAT(refusal(), HasSubstr("a node of its own"));
  task.changes.resize(kMaxPatchChanges + 1);
  EXPECT_THAT(refusal(), HasSubstr("at most 4096"));
}

}  // namespace
}  // namespace stripeline
