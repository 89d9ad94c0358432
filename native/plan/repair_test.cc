#include "plan/repair.h"

#include "plan/cost.h"
#include "plan/testing/reference.h"
#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

using reference::Bytes;
using testing::ElementsAre;

RepairTask RandomTask(std::mt19937& random) {
  const bool local_groups = random() % 6 == 0;
  const int family = random() % 3;
  const int k = local_groups ? 12 : 1 + random() % 10;
  const int m = family == 2 ? 1 : 1 + random() % (local_groups ? 3 : 4);
  const std::string code =
      local_groups ? "lrc-12-2-2"
                   : fmt::format("{}-{}-{}", std::array{"rs", "rs-legacy", "xor"}[family], k, m);
  // Now and then a block has enough slices to be cut into parts.
  const uint64_t cell_bytes = 1 + random() % (random() % 8 == 0 ? 2000 : 16);
  const Stripe stripe = MakeStripe(code, cell_bytes, 1 + random() % (3 * k * cell_bytes));
  Indices lost = SurvivorsOf(stripe, {});
  std::shuffle(lost.begin(), lost.end(), random);
  lost.resize(1 + random() % m);

  RepairTask task = TaskToRebuild(stripe, lost);
  task.survivors.push_back(task.survivors.front());
  std::shuffle(task.survivors.begin(), task.survivors.end(), random);
  const uint32_t nodes = (local_groups ? 8 : 1) + random() % 30;
  for (Holder& holder : task.survivors) holder.node = fmt::format("n{}", random() % nodes);
  for (Target& target : task.targets) target.node = fmt::format("n{}", random() % nodes);
  for (Holder& holder : task.survivors) holder.last_resort = random() % 8 == 0;
  task.max_spares = random() % 4;
  task.slice_bytes = kMinSliceBytes;
  if (random() % 2 == 0) task.resume_offset = random() % stripe.BlockBytes(lost.front());
  return task;
}

// The first `end` bytes of `block`, zero-padded, and blank before the task's resume offset.
Bytes Covered(Bytes block, const RepairTask& task, uint64_t end) {
  block.resize(end);
  std::fill_n(block.begin(), std::min(end, task.resume_offset), 0);
  return block;
}

void CheckPlan(const Plan& plan, const RepairTask& task, const Blocks& blocks) {
  EXPECT_TRUE(std::ranges::all_of(plan.steps, reference::FingerprintsOnlyItsOwnReads));
  std::map<int, int> reads;
  auto outcome = reference::Run(plan, [&](const std::string& node, const BlockRef& block) {
    const int index = static_cast<int>(block.id - task.group.id);
    const auto first_copy = std::find_if(task.survivors.begin(), task.survivors.end(),
                                         [&](const Holder& held) { return held.index == index; });
    EXPECT_TRUE(first_copy != task.survivors.end() && first_copy->node == node);
    EXPECT_EQ(block.bytes, blocks.at(index).size());
    EXPECT_EQ(++reads[index], 1);
    return blocks.at(index);
  });

  uint64_t end = 0;
  EXPECT_EQ(outcome.sinks[Sink::Kind::kStagedBlock].size(), task.targets.size());
  for (const Target& target : task.targets) {
    const Bytes& block = blocks[target.index];
    end = std::max(end, block.size());
    EXPECT_EQ(outcome.sinks[Sink::Kind::kStagedBlock][target.index],
              Covered(block, task, block.size()));
  }
  for (const auto& [index, count] : reads) {
    EXPECT_EQ(outcome.sinks[Sink::Kind::kFingerprint][index], Covered(blocks[index], task, end));
  }
  const auto spares = std::count_if(plan.steps.begin(), plan.steps.end(),
                                    [](const Step& step) { return step.optional; });
  const auto unread = std::ssize(task.survivors) - 1 - std::ssize(reads);  // One is listed twice.
  EXPECT_EQ(spares, std::min<ptrdiff_t>(task.max_spares, spares + unread));

  std::vector<Transfer> sent;
  sent.reserve(outcome.sent.size());
  for (const auto& [ends, bytes] : outcome.sent) sent.push_back({ends.first, ends.second, bytes});
  EXPECT_TRUE(EstimateCost(plan, {}).transfers == sent);
}

TEST(Repair, EverySchemeRebuildsRandomLossesAtItsModelledCost) {
  for (uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const RepairTask task = RandomTask(random);
    const Topology topology = RandomTopology(task, random);
    const Blocks blocks = RandomGroup(task.group.stripe, seed);
    Load backlog;
    for (const std::string& scheme : RepairSchemes()) {
      SCOPED_TRACE(fmt::format("{}, seed {}", scheme, seed));
      const Result<Plan> plan = PlanRepair(scheme, task, topology, backlog);
      ASSERT_TRUE(IsOk(plan));
      EXPECT_EQ(plan->scheme == scheme, scheme != "auto");
      CheckPlan(*plan, task, blocks);
      if (seed % 2 == 0) backlog = EstimateCost(*plan, topology).load;
    }
  }
}

std::vector<std::string> Hops(std::string_view scheme, const RepairTask& task) {
  std::vector<std::string> hops;
  for (const Transfer& hop : EstimateCost(*PlanRepair(scheme, task, {}), {}).transfers) {
    hops.push_back(fmt::format("{}>{} {}", hop.from, hop.to, hop.bytes));
  }
  return hops;
}

TEST(Repair, AChainCarriesEachLostBlockAtItsOwnLength) {
  EXPECT_THAT(Hops("chain", TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {0, 2})),
              ElementsAre("s1>s3 14", "s3>s4 14", "s4>t0 10", "s4>t2 4"));
}

TEST(Repair, AChainOfUnevenBlocksMovesNoMoreThanGatheringThem) {
  RepairTask task = TaskToRebuild(MakeStripe("rs-3-2", 10, 13), {0});
  std::reverse(task.survivors.begin(), task.survivors.end());
  task.survivors.erase(task.survivors.begin());
  EXPECT_THAT(Hops("chain", task), ElementsAre("s1>s3 3", "s3>t0 10"));
}

TEST(Repair, AChainVisitsANodeOnceAndTheTargetsNodeLast) {
  RepairTask task = TaskToRebuild(MakeStripe("rs-4-2", 10, 40), {0});
  task.survivors = {{5, "t0"}, {4, "b"}, {3, "a"}, {2, "b"}, {1, "spare"}};
  EXPECT_THAT(Hops("chain", task), ElementsAre("a>t0 10", "b>a 10"));
}

TEST(Repair, ConventionalGathersOnlyStoredBytesAndForwards) {
  EXPECT_THAT(Hops("conventional", TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {4, 0})),
              ElementsAre("s1>t4 10", "s2>t4 4", "s3>t4 10", "t4>t0 10"));
}

TEST(Repair, PprIsABinomialTree) {
  EXPECT_THAT(Hops("ppr", TaskToRebuild(MakeStripe("rs-4-2", 1, 4), {0})),
              ElementsAre("s1>s2 1", "s2>s4 1", "s3>s4 1", "s4>t0 1"));
  EXPECT_THAT(Hops("ppr", TaskToRebuild(MakeStripe("rs-6-3", 1, 6), {0})),
              ElementsAre("s1>s2 1", "s2>s4 1", "s3>s4 1", "s4>t0 1", "s5>s6 1", "s6>t0 1"));
}

TEST(Repair, Hdfs16272PlansReachTheLastByteOfAHugeBlock) {
  const RepairTask task = TaskToRebuild(MakeStripe("xor-1-1", kMiB, 4 * kGiB + 1), {0});
  for (const std::string& scheme : RepairSchemes()) {
    EXPECT_THAT(Hops(scheme, task), ElementsAre("s1>t0 4294967297"));
  }
}

TEST(Repair, NamesBlocksAsHdfsDoes) {
  const Group group = TaskToRebuild(MakeStripe("rs-3-2", 10, 24), {}).group;
  EXPECT_EQ(group.Name(), "pool:blk_-1024");
  EXPECT_TRUE(group.Block(2) == (BlockRef{"plain", "pool", -1022, 7, 4}));
}

TEST(Repair, RefusesBadTasks) {
  const RepairTask sound = TaskToRebuild(MakeStripe("rs-3-2", 10, 15), {0});
  RepairTask task = sound;
  const auto refused = [&](std::string_view words, ErrorCode code = ErrorCode::kInvalidArgument) {
    return FailsWith(PlanRepair("chain", std::exchange(task, sound), {}), code, words);
  };
  task.targets.clear();
  EXPECT_TRUE(refused("no target"));
  task.targets[0].index = 5;
  EXPECT_TRUE(refused("no block 5"));
  task.survivors[0].index = -1;
  EXPECT_TRUE(refused("no block -1"));
  task.survivors[0].node.clear();
  EXPECT_TRUE(refused("no node"));
  task.targets[0].index = 1;
  EXPECT_TRUE(refused("also a survivor"));
  task.targets[0].index = 2;
  EXPECT_TRUE(refused("no bytes"));
  task.targets.push_back(task.targets[0]);
  EXPECT_TRUE(refused("twice"));
  task.group.id = INT64_MAX - 3;
  EXPECT_TRUE(refused("overflow"));
  task.resume_offset = 10;
  EXPECT_TRUE(refused("resumes at byte 10"));
  task.slice_bytes = 1;
  EXPECT_TRUE(refused("slice"));
  task.survivors = {{1, "a"}, {1, "b"}, {2, "c"}};
  EXPECT_TRUE(refused("too few", ErrorCode::kUnrecoverable));
  EXPECT_TRUE(FailsWith(PlanRepair("star", task, {}), ErrorCode::kInvalidArgument,
                        "chain, rack-chain, weighted-chain"));
}

}  // namespace
}  // namespace stripeline
