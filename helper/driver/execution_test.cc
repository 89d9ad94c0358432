// Plans of every shape run on real helpers, and are judged by the byte-by-byte interpreter.
#include "helper/driver/execution.h"

#include "helper/testing/test_cluster.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

using Kind = Sink::Kind;

constexpr int kNodes = 6;

std::string Node(int node) { return TestCluster::Name(node); }
int NodeNumber(const std::string& name) { return std::stoi(name.substr(1)); }

class ExecutionTest : public ::testing::Test {
 protected:
  BlockRef NewBlock(uint64_t bytes) { return {"plain", "pool", ++last_id_, 1, bytes}; }

  BlockRef StoreRandom(int node, uint64_t bytes) {
    BlockRef block = NewBlock(bytes);
    cluster_.Put(node, block, RandomBytes(bytes, block.id));
    return block;
  }

  Sink Staged(uint32_t label, uint64_t bytes) {
    return {Kind::kStagedBlock, label, Span(0, bytes), NewBlock(bytes)};
  }

  // Checks every sink, the digests' relations and the bytes on each link.
  void RunAndCompare(const Plan& plan) {
    ASSERT_TRUE(IsOk(ValidatePlan(plan)));
    reference::Outcome expected =
        reference::Run(plan, [this](const std::string& node, const BlockRef& block) {
          return *cluster_.Get(NodeNumber(node), block);
        });
    std::map<uint32_t, Bytes> streamed;
    ExecutionOrder order{{++last_plan_, 1}, plan, cluster_.addresses()};
    order.on_ordered_bytes = [&streamed](uint32_t label, ByteView bytes) {
      streamed[label].insert(streamed[label].end(), bytes.begin(), bytes.end());
      return Status();
    };
    JobControl control(Clock::now() + std::chrono::minutes(1), JobControl::kNoLimit);
    ASSERT_TRUE(IsOk(control.Begin()));
    Execution execution(cluster_.helper(0).driver(), order, control);
    const Result<ExecutionReport> report = execution.Run();
    ASSERT_TRUE(IsOk(report));
    ASSERT_TRUE(IsOk(execution.Seal()));

    EXPECT_TRUE(streamed == expected.sinks[Kind::kOrderedStream]);
    CompareBlocks(plan, expected);
    EXPECT_THAT(report->transfers,
                ::testing::UnorderedElementsAreArray(EstimateCost(plan, {}).transfers));
    ASSERT_EQ(report->digests.size(), expected.digested.size());
    for (const auto& [label, bytes] : expected.digested) {
      Fingerprinter fingerprinter(report->fingerprint_seed);
      fingerprinter.Absorb(0, bytes);
      EXPECT_EQ(report->digests.at(label), fingerprinter.Finish()) << "label " << label;
    }
  }

  void CompareBlocks(const Plan& plan, reference::Outcome& expected) {
    for (const Step& step : plan.steps) {
      for (const Output& output : step.outputs) {
        const Sink* sink = std::get_if<Sink>(&output.to);
        if (sink == nullptr || !sink->stages_block()) continue;
        const Result<Bytes> stored = cluster_.Get(NodeNumber(step.node), sink->block);
        ASSERT_TRUE(IsOk(stored));
        EXPECT_TRUE(*stored == expected.sinks[sink->kind][sink->label]) << "label " << sink->label;
      }
    }
  }

  // Each source gathers every kth slice from all the others, decodes two blocks there, and sends
  // the pieces on. Nodes 0 to 3 are the sources, and 4 and 5 the targets.
  Plan AllToAll(uint64_t rounds) {
    constexpr int kSources = 4;
    const uint64_t slice = kDefaultSliceBytes;
    const uint64_t bytes = rounds * kSources * slice;
    const auto part = [&](int owner) {
      return Ranges{{owner * slice, slice, kSources * slice, rounds}};
    };
    Plan plan{"all-to-all"};
    for (int source = 0; source < kSources; ++source) {
      Step& deal = plan.steps.emplace_back(Step{Node(source)});
      deal.inputs.push_back(
          {Span(0, bytes), BlockRead{StoreRandom(source, bytes), Span(0, bytes)}});
      for (int owner = 0; owner < kSources; ++owner) {
        deal.outputs.push_back({{1}, part(owner), Stream{uint32_t(10 * source + owner)}});
      }
    }
    for (int owner = 0; owner < kSources; ++owner) {
      Step& decode = plan.steps.emplace_back(Step{Node(owner)});
      for (int source = 0; source < kSources; ++source) {
        decode.inputs.push_back({part(owner), Stream{uint32_t(10 * source + owner)}});
      }
      decode.outputs.push_back({{3, 7, 200, 1}, part(owner), Stream{uint32_t(100 + owner)}});
      decode.outputs.push_back({{9, 1, 55, 142}, part(owner), Stream{uint32_t(200 + owner)}});
    }
    for (int target = 0; target < 2; ++target) {
      Step& join = plan.steps.emplace_back(Step{Node(kSources + target)});
      for (int owner = 0; owner < kSources; ++owner) {
        join.inputs.push_back({part(owner), Stream{uint32_t(100 * (target + 1) + owner)}});
      }
      join.outputs.push_back({Row(kSources, 1), Span(0, bytes), Staged(target, bytes)});
    }
    return plan;
  }

  TestCluster cluster_{kNodes};
  int64_t last_id_ = 0;
  uint64_t last_plan_ = 0;
};

TEST_F(ExecutionTest, RunsAnAllToAllPlan) { RunAndCompare(AllToAll(20)); }

TEST_F(ExecutionTest, RunsAStripedEncodePlan) {
  // Two replicas make one RS-3-2 group. The file ends inside a cell, and inside a stripe.
  constexpr uint64_t kCell = 64 * kKiB;
  constexpr uint64_t kFirstReplicaBytes = 4 * 3 * kCell;
  constexpr uint64_t kFileBytes = kFirstReplicaBytes + 7 * kCell + 1234;
  const Stripe stripe = *Stripe::Make(*Code::Parse("rs-3-2"), kCell, kFileBytes);
  const std::vector<BlockRef> replicas = {StoreRandom(0, kFirstReplicaBytes),
                                          StoreRandom(5, kFileBytes - kFirstReplicaBytes)};
  const auto share = [&](int replica, int index) {
    return replica == 0 ? Span(0, 4 * kCell)
                        : Span(4 * kCell, stripe.BlockBytes(index) - 4 * kCell);
  };
  Plan plan{"striped-encode"};
  for (int replica = 0; replica < 2; ++replica) {
    Step& encode = plan.steps.emplace_back(Step{Node(5 * replica)});
    const uint64_t stripes = replica == 0 ? 4 : 3;
    for (uint64_t column = 0; column < 3; ++column) {
      encode.inputs.push_back(
          {Span(replica * 4 * kCell, stripes * kCell),
           BlockRead{replicas[replica], {{column * kCell, kCell, 3 * kCell, stripes}}}});
    }
    for (int index = 0; index < 5; ++index) {
      encode.outputs.push_back({stripe.code().row(index), share(replica, index),
                                Stream{uint32_t(10 * replica + index)}});
    }
  }
  std::vector<Sink> sinks;
  for (int index = 0; index < 5; ++index) {
    const uint64_t bytes = stripe.BlockBytes(index);
    sinks.push_back(Staged(index, bytes));
    plan.steps.push_back({Node(index),
                          {{share(0, index), Stream{uint32_t(index)}},
                           {share(1, index), Stream{uint32_t(10 + index)}}},
                          {{{1, 1}, Span(0, bytes), sinks.back()}}});
  }
  RunAndCompare(plan);

  // Apart from the interpreter: the data blocks hold the file's cells in turn.
  Bytes file = *cluster_.Get(0, replicas[0]);
  const Bytes rest = *cluster_.Get(5, replicas[1]);
  file.insert(file.end(), rest.begin(), rest.end());
  std::vector<Bytes> dealt(3);
  for (size_t at = 0; at < file.size(); ++at) dealt[at / kCell % 3].push_back(file[at]);
  for (int index = 0; index < 3; ++index) {
    EXPECT_TRUE(*cluster_.Get(index, sinks[index].block) == dealt[index]);
  }
}

TEST_F(ExecutionTest, RunsASparseDeltaPlan) {
  // Two data nodes changed overlapping ranges. One merges the deltas and feeds both parities.
  constexpr uint64_t kBlockBytes = 5 * kMiB + 77;
  const Ranges first = {{100, 4096, 1 * kMiB, 4}};
  const Ranges second = {{2000, 5000}, {kBlockBytes - 10, 10}};
  const Ranges merged = {{100, 6900}, {1 * kMiB + 100, 4096, 1 * kMiB, 3}, {kBlockBytes - 10, 10}};
  const auto delta = [&](int node, const Ranges& changed) {
    const BlockRef log = StoreRandom(node, TotalBytes(changed));
    return std::vector<Input>{{changed, BlockRead{StoreRandom(node, kBlockBytes), changed}},
                              {changed, BlockRead{log, Span(0, log.bytes)}}};
  };
  Plan plan{"sparse-delta"};
  plan.steps.push_back({Node(0), delta(0, first), {{{1, 1}, first, Stream{0}}}});
  plan.steps.push_back(
      {Node(1),
       delta(1, second),
       {{{0xba, 0xba, 0x7a}, merged, Stream{2}}, {{0x7a, 0x7a, 0xba}, merged, Stream{3}}}});
  plan.steps.back().inputs.push_back({first, Stream{0}});
  for (uint32_t parity = 2; parity < 4; ++parity) {
    const Sink sink{
        Kind::kAddToBase,      parity, merged,
        NewBlock(kBlockBytes), {},     StoreRandom(static_cast<int>(parity), kBlockBytes)};
    plan.steps.push_back(
        {Node(static_cast<int>(parity)), {{merged, Stream{parity}}}, {{{1}, merged, sink}}});
  }
  RunAndCompare(plan);
  EXPECT_LT(cluster_.Metric("stripeline_network_bytes_total", {{"direction", "sent"}}),
            3 * TotalBytes(merged) + 4 * kKiB);
}

TEST_F(ExecutionTest, StreamsARangeInOrderToTheDriver) {
  constexpr uint64_t kBytes = 700'001;
  const Ranges at = Span(0, kBytes);
  const Ranges wanted = Span(12345, kBytes);
  Plan plan{"degraded-read"};
  plan.steps.push_back(
      {Node(1), {{at, BlockRead{StoreRandom(1, kMiB), wanted}}}, {{{17}, at, Stream{1}}}});
  plan.steps.push_back({Node(2),
                        {{at, BlockRead{StoreRandom(2, 500'000), wanted}}, {at, Stream{1}}},
                        {{{99, 1}, at, Sink{Kind::kOrderedStream, 0, wanted}}}});
  RunAndCompare(plan);
}

TEST_F(ExecutionTest, ReusesConnections) {
  const ConnectionPool& pool = cluster_.helper(0).driver().pool;
  for (int round = 0; round < 8; ++round) RunAndCompare(AllToAll(1));
  // Without pooling, node 0 would dial six nodes for control and three for streams each time.
  EXPECT_LE(pool.dialled(), 2 * 9);
}

// Random ranges within [0, limit).
Ranges RandomRanges(std::mt19937_64& random, uint64_t limit) {
  if (random() % 3 == 0) return Span(0, limit);
  const uint64_t bytes = 1 + random() % (limit / 8);
  const uint64_t stride = bytes + random() % (limit / 8);
  const uint64_t offset = random() % (limit / 4);
  return {{offset, bytes, stride, 1 + random() % ((limit - offset) / stride)}};
}

TEST_F(ExecutionTest, RunsRandomGraphs) {
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const uint64_t line = 1000 + random() % 200'000;
    Plan plan{"random", uint32_t(kMinSliceBytes + random() % 40'000)};
    std::vector<Input> pending;
    uint32_t label = 0;
    for (int steps_left = 2 + static_cast<int>(random() % 6); steps_left > 0; --steps_left) {
      const int node = static_cast<int>(random() % kNodes);
      Step& step = plan.steps.emplace_back(Step{Node(node)});
      const Ranges read_at = RandomRanges(random, line);
      step.inputs.push_back({read_at, BlockRead{StoreRandom(node, 1 + random() % line),
                                                Span(random() % 1000, TotalBytes(read_at))}});
      for (; !pending.empty() && (steps_left == 1 || random() % 3 != 0); pending.pop_back()) {
        step.inputs.push_back(pending.back());
      }
      for (uint64_t outputs_left = 1 + random() % 3; outputs_left > 0; --outputs_left) {
        Output& output = step.outputs.emplace_back(Output{{}, RandomRanges(random, line)});
        for (size_t i = 0; i < step.inputs.size(); ++i) {
          output.row.push_back(random() % 2 == 0 ? random() % 2 : random());
        }
        const uint64_t choice = random() % (steps_left == 1 ? 3 : 6);
        if (++label; choice >= 3) {
          output.to = Stream{label};
          pending.push_back({output.at, Stream{label}});
        } else if (choice == 0) {
          output.to = Sink{Kind::kStagedBlock, label, output.at, NewBlock(line)};
        } else {
          output.to =
              Sink{choice == 1 ? Kind::kFingerprint : Kind::kOrderedStream, label, output.at};
        }
      }
    }
    RunAndCompare(plan);
  }
}

}  // namespace
}  // namespace stripeline
