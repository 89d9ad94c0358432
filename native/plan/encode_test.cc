#include "plan/encode.h"

#include <numeric>
#include <random>

#include "base/testing/support.h"
#include "plan/cost.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

using reference::Bytes;

std::string Node(size_t number) { return "n" + std::to_string(number); }

// A file in replicated blocks on ten nodes, and the group that a part of it becomes.
struct Case {
  Case(std::string_view code, uint64_t cell_bytes, const std::vector<uint64_t>& block_bytes,
       uint64_t skipped, uint64_t data_bytes, uint64_t seed)
      : task{.group = {"plain", "p", 1000, 1,
                       *Stripe::Make(*Code::Parse(code), cell_bytes, data_bytes)},
             .skipped_bytes = skipped},
        random(seed) {
    for (const uint64_t bytes : block_bytes) {
      const auto id = static_cast<int64_t>(sources.size());
      sources.push_back(RandomBytes(bytes, random()));
      file.insert(file.end(), sources.back().begin(), sources.back().end());
      task.sources.push_back({{"plain", "p", id, 1, bytes}, SomeNodes(3)});
    }
    const std::vector<std::string> nodes = SomeNodes(task.group.stripe.code().units());
    for (int index = 0; index < task.group.stripe.code().units(); ++index) {
      if (task.group.stripe.Stores(index)) task.targets.push_back({index, nodes[index]});
    }
  }

  std::vector<std::string> SomeNodes(size_t count) {
    std::vector<std::string> nodes;
    while (nodes.size() < 10) nodes.push_back(Node(nodes.size()));
    std::shuffle(nodes.begin(), nodes.end(), random);
    nodes.resize(count);
    return nodes;
  }

  Bytes Expected(int index) const {
    const Stripe& stripe = task.group.stripe;
    const uint64_t k = stripe.code().data_units();
    Bytes block(stripe.BlockBytes(index));
    for (uint64_t at = 0; at < stripe.data_bytes(); ++at) {
      const uint64_t cell = at / stripe.cell_bytes();
      const uint8_t factor = stripe.code().row(index)[cell % k];
      if (factor == 0) continue;
      block.at(cell / k * stripe.cell_bytes() + at % stripe.cell_bytes()) ^=
          GfMultiply(factor, file[task.skipped_bytes + at]);
    }
    return block;
  }

  reference::Outcome Run(const Plan& plan, std::optional<uint32_t> spoilt = {}) const {
    return reference::Run(
        plan,
        [this](const std::string& node, const BlockRef& block) {
          EXPECT_THAT(task.sources.at(block.id).nodes, ::testing::Contains(node));
          return sources.at(block.id);
        },
        spoilt);
  }

  // What the driver does with digests, done with the bytes themselves.
  bool AddsUp(reference::Outcome outcome) const {
    const Code& code = task.group.stripe.code();
    return std::ranges::all_of(task.targets, [&](const Target& target) {
      Bytes sum = outcome.digested[target.index];
      for (int data = 0; data < code.data_units(); ++data) {
        reference::AddTo(sum, outcome.digested[kReadLabel + data], code.row(target.index)[data]);
      }
      return sum == Bytes(sum.size());
    });
  }

  EncodeTask task;
  std::mt19937_64 random;
  std::vector<Bytes> sources;
  Bytes file;
};

Topology Racks(size_t count) {
  Topology topology;
  for (size_t node = 0; node < 10; ++node) topology.hosts[Node(node)].rack = Node(node % count);
  return topology;
}

Case RandomCase(uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::array codes = {"rs-6-3", "rs-3-2", "xor-2-1", "rs-legacy-6-3", "rs-8-2"};
  std::vector<uint64_t> block_bytes(1 + random() % 7);
  const uint64_t longest = uint64_t{4} << random() % 9;
  for (uint64_t& bytes : block_bytes) bytes = 2 + random() % longest;
  const uint64_t skipped = random() % (block_bytes.front() / 2);
  const uint64_t unused = random() % (block_bytes.back() / 2);
  const uint64_t total = std::accumulate(block_bytes.begin(), block_bytes.end(), uint64_t{0});
  return {codes.at(random() % codes.size()),
          1 + random() % 20,
          block_bytes,
          skipped,
          total - skipped - unused,
          seed};
}

TEST(PlanEncode, MakesAnyOfTheBlocksFromAnyReplicas) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Case each = RandomCase(seed);
    std::vector<Target>& targets = each.task.targets;
    std::shuffle(targets.begin(), targets.end(), each.random);
    if (seed % 2 == 1) targets.resize(1 + each.random() % targets.size());
    const Topology topology = Racks(1 + seed % 4);
    const Result<Plan> plan = PlanEncode(each.task, topology);
    ASSERT_TRUE(IsOk(plan));
    reference::Outcome outcome = each.Run(*plan);
    const Stripe& stripe = each.task.group.stripe;
    for (const Target& target : targets) {
      EXPECT_EQ(outcome.sinks[Sink::Kind::kBlockPart][target.index], each.Expected(target.index));
      for (int data = 0; data < stripe.stored_data_units(); ++data) {
        if (stripe.code().row(target.index)[data] == 0) continue;
        EXPECT_EQ(outcome.digested[kReadLabel + data], each.Expected(data));
      }
    }
    uint64_t sent = 0;
    for (const auto& [pair, bytes] : outcome.sent) sent += bytes;
    EXPECT_EQ(EstimateCost(*plan, topology).network_bytes, sent);
  }
}

TEST(PlanEncode, ItsDigestsShowAFlipInAnyStream) {
  size_t flips = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Case each = RandomCase(seed);
    std::vector<Target>& targets = each.task.targets;
    std::shuffle(targets.begin(), targets.end(), each.random);
    if (seed % 3 > 0) targets.resize(1 + each.random() % targets.size());
    const Plan plan = *PlanEncode(each.task, Racks(1 + seed % 4));
    EXPECT_TRUE(each.AddsUp(each.Run(plan)));
    for (const Step& step : plan.steps) {
      for (const Output& output : step.outputs) {
        const auto* stream = std::get_if<Stream>(&output.to);
        if (stream == nullptr) continue;
        EXPECT_FALSE(each.AddsUp(each.Run(plan, stream->id))) << stream->id;
        ++flips;
      }
    }
  }
  EXPECT_GT(flips, 1000);
}

TEST(PlanEncode, TakesAGroupOfTheMostSources) {
  for (uint64_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    const uint64_t source_bytes = uint64_t{4} << seed % 9;
    const Case each(std::array{"rs-3-2", "rs-6-3", "rs-8-2"}[seed / 30], 4,
                    std::vector(kMaxEncodeSources, source_bytes), 0,
                    kMaxEncodeSources * source_bytes, seed);
    EXPECT_TRUE(IsOk(PlanEncode(each.task, Racks(1 + seed % 2))));
  }
}

TEST(PlanEncode, ManySourcesOnFewNodesFitOrAreRefusedWithARemedy) {
  size_t refused = 0;
  for (size_t count = 1; count <= kMaxEncodeSources; ++count) {
    SCOPED_TRACE(count);
    Case each("rs-6-3", 4, std::vector<uint64_t>(count, 72), 0, count * 72, 1);
    for (ReplicatedBlock& source : each.task.sources) source.nodes = {"a", "b", "c"};
    each.task.targets.back().node = "a";
    const Result<Plan> plan = PlanEncode(each.task, {});
    if (plan.ok()) continue;
    EXPECT_GT(count, 32);
    EXPECT_TRUE(FailsWith(plan, ErrorCode::kInvalidArgument, "copy the file"));
    ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST(PlanEncode, StreamsAnyRangeOfACell) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    Case each = RandomCase(seed);
    each.task.targets = {each.task.targets[each.random() % each.task.targets.size()]};
    const Bytes block = each.Expected(each.task.targets.front().index);
    const uint64_t cell_bytes = each.task.group.stripe.cell_bytes();
    const uint64_t offset = each.random() % block.size();
    const uint64_t bytes =
        1 + each.random() % std::min(cell_bytes - offset % cell_bytes, block.size() - offset);
    each.task.streamed = Extent{offset, bytes};
    const Result<Plan> plan = PlanEncode(each.task, Racks(2));
    ASSERT_TRUE(IsOk(plan));
    EXPECT_EQ(each.Run(*plan).sinks[Sink::Kind::kOrderedStream][kStreamedLabel],
              reference::Gather(block, Span(offset, bytes)));
  }
}

TEST(PlanEncode, SpreadsTheWorkAndSendsLessThanAClientWould) {
  constexpr uint64_t kData = uint64_t{6} * 32 * 16;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    const Case each("rs-6-3", 16, std::vector<uint64_t>(6, kData / 6), 0, kData, seed);
    const Cost flat = EstimateCost(*PlanEncode(each.task, Racks(1)), Racks(1));
    EXPECT_LT(flat.network_bytes, kData * 14 / 10);
    std::map<std::string, uint64_t> sent;
    for (const Transfer& transfer : flat.transfers) sent[transfer.from] += transfer.bytes;
    for (const auto& [node, bytes] : sent) EXPECT_LT(bytes, kData * 3 / 2 / 6) << node;

    const Cost blind = EstimateCost(*PlanEncode(each.task, Racks(1)), Racks(3));
    const Cost aware = EstimateCost(*PlanEncode(each.task, Racks(3)), Racks(3));
    EXPECT_LT(aware.cross_rack_bytes, blind.cross_rack_bytes);
  }
}

TEST(PlanEncode, RefusesSourcesAndTargetsThatDoNotFit) {
  const Case sound("rs-3-2", 16, {100, 100}, 10, 150, 1);
  const auto refused = [&](std::string_view words, const std::function<void(EncodeTask&)>& spoil) {
    EncodeTask task = sound.task;
    spoil(task);
    return FailsWith(PlanEncode(task, {}), ErrorCode::kInvalidArgument, words);
  };
  EXPECT_TRUE(refused("have 90 of", [](EncodeTask& task) { task.sources.pop_back(); }));
  EXPECT_TRUE(refused("no part", [](EncodeTask& task) { task.skipped_bytes = 100; }));
  EXPECT_TRUE(
      refused("no part", [](EncodeTask& task) { task.sources.push_back(task.sources[0]); }));
  EXPECT_TRUE(refused("twice", [](EncodeTask& task) { task.targets[1].index = 0; }));
  EXPECT_TRUE(refused("out of range", [](EncodeTask& task) { task.targets[1].index = 5; }));
  EXPECT_TRUE(refused("one cell", [](EncodeTask& task) {
    task.targets.resize(1);
    task.streamed = Extent{10, 7};
  }));
}

TEST(PlanEncode, PartsMustFillTheirBlockExactly) {
  const BlockRef source{"plain", "p", 1, 1, 100};
  const auto part = [&](uint64_t offset, uint64_t bytes) {
    const Ranges at = Span(offset, bytes);
    const Sink sink{Sink::Kind::kBlockPart, 0, at, {"plain", "p", 2, 1, 100}};
    return Step{"a", {{at, BlockRead{source, at}}}, {{{1}, at, sink}}};
  };
  const auto check = [](std::vector<Step> steps) {
    return ValidatePlan({"", 512, std::move(steps)});
  };
  EXPECT_TRUE(IsOk(check({part(60, 40), part(0, 60)})));
  EXPECT_TRUE(FailsWith(check({part(0, 60)}), ErrorCode::kInvalidArgument, "end at byte 60"));
  EXPECT_TRUE(FailsWith(check({part(0, 60), part(50, 40)}), ErrorCode::kInvalidArgument,
                        "meet at byte 60"));
  EXPECT_TRUE(
      FailsWith(check({part(0, 50), part(0, 50)}), ErrorCode::kInvalidArgument, "meet at byte 50"));
}

}  // namespace
}  // namespace stripeline
