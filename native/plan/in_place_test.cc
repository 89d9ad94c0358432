#include "plan/in_place.h"

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <numeric>
#include <random>
#include <set>

#include "base/testing/support.h"
#include "plan/cost.h"
#include "plan/read.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

using reference::Bytes;

constexpr uint64_t kWholeBlockBytes = 48 * kMiB;

std::string Name(int node) { return "n" + std::to_string(node); }

RepairTask TaskOf(std::string_view code_name, const std::vector<uint64_t>& lengths) {
  const Code code = *Code::Parse(code_name);
  RepairTask task{{"plain", "pool", 0, 0, *Stripe::OfBlocks(code, lengths)}};
  for (int index = 0; index < code.units(); ++index) task.group.members.push_back({900 - index, 7});
  return task;
}

// Block i is on `replicas` nodes from i on, in a ring of `blocks`. Other parities get further
// nodes.
RepairTask Chained(int k, int m, int blocks, int replicas) {
  RepairTask task = TaskOf(fmt::format("jerasure-{}-{}", k, m), std::vector(k, kWholeBlockBytes));
  for (int index = 0; index < blocks; ++index) {
    for (int i = 0; i < replicas; ++i)
      task.survivors.push_back({index, Name((index + i) % blocks)});
  }
  for (int index = blocks; index < k + m; ++index) task.targets.push_back({index, Name(index)});
  return task;
}

// The nodes of each pipeline, in order, followed back from the first target.
std::vector<std::vector<std::string>> ChainsOf(const Plan& plan, const RepairTask& task) {
  const auto sender_of = [&](const Input& input) -> const Step* {
    for (const Step& step : plan.steps) {
      for (const Output& output : step.outputs) {
        const Stream* sent = std::get_if<Stream>(&output.to);
        const Stream* taken = std::get_if<Stream>(&input.from);
        if (sent != nullptr && taken != nullptr && *sent == *taken) return &step;
      }
    }
    return nullptr;
  };
  std::vector<std::vector<std::string>> chains;
  for (const Step& step : plan.steps) {
    if (step.node != task.targets[0].node || !step.outputs[0].stages_block()) continue;
    auto& chain = chains.emplace_back();
    for (const Step* at = sender_of(step.inputs[0]); at != nullptr;
         at = sender_of(at->inputs.back()))
      chain.insert(chain.begin(), at->node);
  }
  return chains;
}

double BlockTimes(const Plan& plan) {
  return EstimateCost(plan, {}).seconds * Topology::Host().link_rate / kWholeBlockBytes;
}

void ExpectDisjointPipelines(const RepairTask& task, size_t count, size_t length) {
  const Plan plan = *PlanParity("pipelines", task, {});
  const auto chains = ChainsOf(plan, task);
  std::set<std::string> nodes;
  for (const auto& chain : chains) {
    EXPECT_EQ(chain.size(), length);
    nodes.insert(chain.begin(), chain.end());
  }
  EXPECT_EQ(chains.size(), count);
  EXPECT_EQ(nodes.size(), count * length);
  EXPECT_EQ(EstimateCost(plan, {}).network_bytes, length * task.targets.size() * kWholeBlockBytes);
  EXPECT_NEAR(BlockTimes(plan), 1, 0.01);
}

TEST(PlanParity, IsThePapers3xOnThreeChainedReplicas) {
  ExpectDisjointPipelines(Chained(6, 3, 6, 3), 3, 2);
  ExpectDisjointPipelines(Chained(9, 3, 9, 3), 3, 3);
}

TEST(PlanParity, IsThePapersDpOnTwoChainedReplicasWithAnXorParity) {
  ExpectDisjointPipelines(Chained(6, 3, 7, 2), 2, 3);
  ExpectDisjointPipelines(Chained(8, 3, 9, 2), 2, 4);
}

TEST(PlanParity, FewNodesIsOnePipelineAndLeavesTheRestIdle) {
  const RepairTask task = Chained(6, 3, 6, 3);
  const Plan plan = *PlanParity("few-nodes", task, {});
  EXPECT_EQ(ChainsOf(plan, task).size(), 1U);
  EXPECT_EQ(NodesOf(plan).size(), 2U + 3U);
  EXPECT_EQ(EstimateCost(plan, {}).network_bytes, 6 * kWholeBlockBytes);
}

TEST(PlanParity, ASingleEncoderUsesItsOwnReplicas) {
  EXPECT_NEAR(BlockTimes(*PlanParity("single-encoder", Chained(6, 3, 6, 3), {})), 3, 0.01);
  EXPECT_NEAR(BlockTimes(*PlanParity("single-encoder", Chained(6, 3, 6, 1), {})), 5, 0.01);
}

void PlaceAtRandom(RepairTask& task, int nodes, int replicas, std::mt19937& random) {
  const Stripe& stripe = task.group.stripe;
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  for (int index = 0; index < stripe.stored_data_units(); ++index) {
    std::ranges::shuffle(order, random);
    for (int i = 0; i < replicas; ++i) task.survivors.push_back({index, Name(order[i])});
  }
  std::ranges::shuffle(order, random);
  for (int i = 0; i < stripe.code().parity_units(); ++i) {
    task.targets.push_back({stripe.code().data_units() + i, Name(order[i])});
  }
}

TEST(PlanParity, KeepsEveryLinkNearOneBlockOnRandomLayouts) {
  std::mt19937 random(1);
  for (const int nodes : {10, 100}) {
    for (int round = 0; round < 30; ++round) {
      RepairTask task = TaskOf("jerasure-6-3", std::vector(6, kWholeBlockBytes));
      PlaceAtRandom(task, nodes, 3, random);
      const Plan plan = *PlanParity("pipelines", task, {});
      EXPECT_LT(BlockTimes(plan), 1.3) << nodes << " nodes, round " << round;
      EXPECT_LE(EstimateCost(plan, {}).network_bytes, 8 * kWholeBlockBytes);
    }
  }
}

// A stripe of random lengths and bytes, coded with GfMultiply alone.
struct Example {
  Example(std::mt19937& random, uint64_t longest) {
    const int k = 1 + static_cast<int>(random() % 6);
    std::vector<uint64_t> lengths(1 + random() % k);
    for (uint64_t& bytes : lengths) bytes = random() % 2 == 0 ? longest : 1 + random() % longest;
    task = std::make_unique<RepairTask>(
        TaskOf(fmt::format("jerasure-{}-{}", k, 1 + random() % 3), lengths));
    const Code& code = task->group.stripe.code();
    blocks.resize(code.units());
    for (size_t data = 0; data < lengths.size(); ++data) {
      blocks[data].resize(lengths[data]);
      for (uint8_t& byte : blocks[data]) byte = random();
      for (int parity = k; parity < code.units(); ++parity) {
        reference::AddTo(blocks[parity], blocks[data], code.row(parity)[data]);
      }
    }
  }

  reference::Outcome Run(const Plan& plan) {
    EXPECT_TRUE(std::ranges::all_of(plan.steps, reference::FingerprintsOnlyItsOwnReads));
    return reference::Run(plan, [this](const std::string& node, const BlockRef& block) {
      const int index = task->group.IndexOf(block).value_or(-1);
      EXPECT_TRUE(std::ranges::any_of(task->survivors, [&](const Holder& each) {
        return each.index == index && each.node == node;
      }));
      return blocks.at(index);
    });
  }

  std::unique_ptr<RepairTask> task;
  std::vector<Bytes> blocks;
};

TEST(PlanParity, GivesTheRightParityAndEveryDigestForBlocksOfAnyLength) {
  std::mt19937 random(2);
  for (int round = 0; round < 36; ++round) {
    SCOPED_TRACE(round);
    Example example(random, round % 12 == 0 ? 530'000 : 300);
    RepairTask& task = *example.task;
    PlaceAtRandom(task, 7, 1 + round % 3, random);
    if (task.targets.size() > 1 && random() % 2 == 0) {
      task.survivors.push_back({task.targets[0].index, task.targets[0].node});
      task.targets.erase(task.targets.begin());
    }
    const char* scheme = std::array{"pipelines", "few-nodes", "single-encoder"}[round % 4 % 3];
    reference::Outcome outcome = example.Run(*PlanParity(scheme, task, {}));
    for (const Target& target : task.targets) {
      EXPECT_TRUE(outcome.sinks[Sink::Kind::kBlockPart][target.index] ==
                  example.blocks[target.index]);
    }
    for (size_t index = 0; index < example.blocks.size(); ++index) {
      EXPECT_TRUE(outcome.digested[index] == example.blocks[index]) << index;
    }
  }
}

TEST(WholeBlocks, AreRebuiltAndReadByTheUsualPlanners) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    Example example(random, 3000);
    RepairTask& task = *example.task;
    task.slice_bytes = kMinSliceBytes;
    Topology topology;
    for (int index = 0; index < std::ssize(example.blocks); ++index) {
      if (!example.blocks[index].empty()) task.survivors.push_back({index, Name(index)});
      topology.hosts[Name(index)].rack = Name(static_cast<int>(random() % 3));
    }
    std::ranges::shuffle(task.survivors, random);
    for (size_t lost = 1 + random() % task.group.stripe.code().parity_units(); lost > 0; --lost) {
      task.targets.push_back({task.survivors.back().index, Name(static_cast<int>(random() % 12))});
      task.survivors.pop_back();
    }
    for (const char* scheme : {"auto", "chain"}) {
      reference::Outcome outcome = example.Run(*PlanRepair(scheme, task, topology));
      for (const Target& target : task.targets) {
        EXPECT_EQ(outcome.sinks[Sink::Kind::kStagedBlock][target.index],
                  example.blocks[target.index]);
      }
    }
    task.targets.resize(1);
    const Bytes& block = example.blocks[task.targets[0].index];
    task.resume_offset = random() % block.size();
    task.end_offset = task.resume_offset + 1 + random() % (block.size() - task.resume_offset);
    reference::Outcome outcome = example.Run(*PlanRead(task, topology));
    EXPECT_EQ(outcome.sinks[Sink::Kind::kOrderedStream].begin()->second,
              Bytes(block.data() + task.resume_offset, block.data() + task.end_offset));
  }
}

TEST(PlanParity, NamesWhatIsWrong) {
  RepairTask task = Chained(6, 3, 6, 1);
  EXPECT_TRUE(FailsWith(PlanParity("3x", task, {}), ErrorCode::kInvalidArgument, "few-nodes"));
  task.survivors.pop_back();
  EXPECT_TRUE(FailsWith(PlanParity("pipelines", task, {}), ErrorCode::kUnavailable, "blk_895_7"));
  EXPECT_TRUE(FailsWith(PlanParity("pipelines", Chained(30, 3, 30, 1), {}),
                        ErrorCode::kInvalidArgument, "at most 32"));
}

}  // namespace
}  // namespace stripeline
