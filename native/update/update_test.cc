#include <set>

#include "base/testing/support.h"
#include "update/grouping.h"
#include "update/patch.h"
#include "update/write_index.h"

namespace stripeline::update {
namespace {

constexpr uint64_t kBlock = 300;
using Block = std::vector<uint8_t>;

Extent RandomExtent(std::mt19937& random) {
  const uint64_t offset = random() % kBlock;
  return {offset, 1 + random() % std::min<uint64_t>(kBlock - offset, 1 + random() % kBlock)};
}

Patch RandomPatch(std::mt19937& random) {
  Extents extents;
  for (uint32_t count = 1 + random() % 3; count > 0; --count) {
    extents = Union(extents, {RandomExtent(random)});
  }
  const Block bytes = RandomBytes(TotalBytes(extents), random());
  return {extents, {bytes.begin(), bytes.end()}};
}

void AddTo(Block& sum, uint8_t coefficient, const Patch& patch) {
  for (const Extent extent : patch.extents()) {
    for (uint64_t i = 0; i < extent.bytes; ++i) {
      sum[extent.offset + i] ^= GfMultiply(coefficient, patch.At(extent)[i]);
    }
  }
}

Block Dense(const Patch& patch) {
  Block block(kBlock);
  AddTo(block, 1, patch);
  return block;
}

TEST(WriteIndexTest, GivesEachByteItsLatestWriteWhateverTheOrderOfArrival) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    WriteIndex<uint64_t> index;
    std::vector<uint64_t> model(kBlock);
    uint64_t committed = 0;
    for (int step = 0; step < 30; ++step) {
      const uint64_t sequence = 1 + random() % 40;
      const Extent extent = RandomExtent(random);
      if (random() % 10 == 0) {
        index.Commit(sequence / 2);
        committed = std::max(committed, sequence / 2);
      } else {
        index.Put({extent, sequence, sequence});
        for (uint64_t at = extent.offset; at < extent.end(); ++at)
          model[at] = std::max(model[at], sequence);
      }
    }
    std::ranges::replace_if(
        model, [&](uint64_t sequence) { return sequence <= committed; }, 0);
    EXPECT_EQ(index.bytes(), kBlock - std::ranges::count(model, 0));
    const Extent window = RandomExtent(random);
    std::vector<uint64_t> found = model;
    std::fill_n(&found[window.offset], window.bytes, 0);
    uint64_t covered = 0;
    for (const auto& piece : index.Within(window)) {
      std::fill_n(&found[piece.extent.offset], piece.extent.bytes, piece.place);
      covered += piece.extent.bytes;
    }
    EXPECT_EQ(found, model);
    EXPECT_EQ(TotalBytes(index.Outside(window, 0)), window.bytes - covered);
  }
}

TEST(PatchTest, AddsAsDenseBlocksDoAndMergesWhatTouches) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    Patch sum;
    Block model(kBlock);
    for (int terms = 0; terms < 4; ++terms) {
      const Patch term = RandomPatch(random);
      const auto coefficient = static_cast<uint8_t>(random());
      sum.Add(coefficient, term);
      AddTo(model, coefficient, term);
    }
    ASSERT_EQ(Dense(sum), model);
    for (size_t i = 1; i < sum.extents().size(); ++i) {
      EXPECT_LT(sum.extents()[i - 1].end(), sum.extents()[i].offset);
    }
    const Extent window = RandomExtent(random);
    std::fill_n(model.begin(), window.offset, 0);
    std::fill(model.begin() + static_cast<ptrdiff_t>(window.end()), model.end(), 0);
    EXPECT_EQ(Dense(sum.Within({window})), model);
  }
}

// Carries a plan out, and counts what crosses racks.
struct Carrier {
  Patch ValueAt(int node, const Flow& flow) {
    const Flow* origin = &flow;
    while (origin->terms.size() == 1 && origin->terms[0].coefficient == 1)
      origin = origin->terms.data();
    if (node != flow.node && origin->terms.empty() &&
        !fetched.insert({node, origin->block}).second) {
      return deltas.at(origin->block);
    }
    Patch value = flow.terms.empty() ? deltas.at(flow.block) : Patch();
    for (const Flow& term : flow.terms) value.Add(term.coefficient, ValueAt(flow.node, term));
    if (racks[node] != racks[flow.node]) crossed_bytes += value.packed().size();
    return value;
  }

  std::vector<int> racks;
  std::map<int, Patch> deltas;
  std::set<std::pair<int, int>> fetched;
  uint64_t crossed_bytes = 0;
};

TEST(CommitPlanTest, EveryParityGetsItsSumForTheStatedCost) {
  std::mt19937 random(3);
  const Code code = *Code::Parse("rs-6-3");
  int collector_gains = 0;
  for (int round = 0; round < 500; ++round) {
    DirtyStripe stripe{.parities = {6, 7, 8}};
    for (int node = 0; node < 9; ++node)
      stripe.racks.push_back(static_cast<int>(random() % (2 + round % 5)));
    std::map<int, Patch> deltas;
    for (int block = 0; block < 6; ++block) {
      if (block != round % 6 && random() % 3 == 0) continue;
      deltas[block] = RandomPatch(random);
      stripe.deltas.push_back({block, block, deltas[block].extents()});
    }
    for (const CommitScheme scheme : {CommitScheme::kSelective, CommitScheme::kCheapest}) {
      const CommitPlan plan = PlanCommit(code, stripe, scheme);
      Carrier carrier{stripe.racks, deltas};
      for (const int parity : stripe.parities) {
        Block expected(kBlock);
        for (const auto& [block, delta] : deltas) AddTo(expected, code.row(parity)[block], delta);
        ASSERT_EQ(Dense(carrier.ValueAt(parity, plan.flows.at(parity))), expected);
      }
      EXPECT_EQ(carrier.crossed_bytes, plan.cross_rack_bytes);
    }
    const uint64_t selective = CommitCost(stripe, CommitScheme::kSelective);
    EXPECT_LE(CommitCost(stripe, CommitScheme::kCheapest), selective);
    collector_gains += CommitCost(stripe, CommitScheme::kCheapest) < selective ? 1 : 0;
  }
  EXPECT_GT(collector_gains, 50);
}

DirtyStripe WholeBlocks(std::vector<int> racks, const std::vector<int>& dirty) {
  DirtyStripe stripe{.racks = std::move(racks), .parities = {6, 7, 8}};
  for (const int block : dirty) stripe.deltas.push_back({block, block, {{0, kBlock}}});
  return stripe;
}

// Figures 3 and 4 of Shen and Lee.
TEST(CommitPlanTest, CostsWhatThePaperSays) {
  const auto blocks = [](std::vector<int> racks, const std::vector<int>& dirty) {
    return CommitCost(WholeBlocks(std::move(racks), dirty), CommitScheme::kSelective) / kBlock;
  };
  EXPECT_EQ(blocks({0, 0, 0, 1, 1, 1, 2, 2, 2}, {0, 1}), 2);
  EXPECT_EQ(blocks({0, 0, 0, 1, 1, 1, 2, 2, 0}, {0, 1, 2}), 2);
  EXPECT_EQ(blocks({0, 0, 0, 0, 1, 1, 2, 3, 4}, {0, 1, 2, 4}), 6);
  EXPECT_EQ(blocks({0, 0, 0, 0, 1, 1, 2, 3, 4}, {0, 1, 2, 3}), 3);
}

TEST(GroupingTest, ASwapIsDueOnlyOnceItHasEarnedItsPrice) {
  const DirtyStripe stripe = WholeBlocks({0, 0, 0, 0, 1, 1, 2, 3, 4}, {0, 1, 2, 4});
  Grouping grouping(6, CommitScheme::kSelective);
  grouping.Note(5, stripe);
  EXPECT_FALSE(grouping.Due(5));
  grouping.Note(5, stripe);
  ASSERT_TRUE(grouping.Due(5));
  EXPECT_EQ(grouping.Due(5)->dirty, 4);
  EXPECT_EQ(grouping.Due(5)->clean, 3);
  EXPECT_FALSE(grouping.Pays(5, stripe, 2 * kBlock));
  for (int commit = 0; commit < 3; ++commit) {
    EXPECT_FALSE(grouping.Due(5));
    grouping.Note(5, stripe);
  }
  EXPECT_TRUE(grouping.Due(5) && grouping.Pays(5, stripe, 2 * kBlock));
  // Commits that the swap would make dearer count against it.
  for (int commit = 0; commit < 5; ++commit) grouping.Note(5, WholeBlocks(stripe.racks, {0, 3}));
  EXPECT_FALSE(grouping.Due(5));
}

}  // namespace
}  // namespace stripeline::update
