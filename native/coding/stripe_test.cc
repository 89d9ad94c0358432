#include "coding/stripe.h"

#include <bit>

#include "base/bytes.h"
#include "coding/multiplier.h"
#include "coding/testing/groups.h"

namespace stripeline {
namespace {

Blocks Decode(const Stripe& stripe, Blocks blocks, const Indices& candidates, const Indices& lost) {
  const size_t bytes = blocks[0].size();
  const Indices sources = *stripe.ChooseSources(candidates, lost);
  std::vector<const uint8_t*> inputs;
  for (const int index : sources) {
    blocks[index].resize(bytes);
    inputs.push_back(blocks[index].data());
  }
  std::vector<uint8_t*> outputs;
  for (const int index : lost) {
    blocks[index].assign(bytes, 0xa5);
    outputs.push_back(blocks[index].data());
  }
  Multiplier(*stripe.Decoder(sources, lost)).Apply(inputs, outputs, bytes);
  for (int i = 0; i < stripe.code().units(); ++i) blocks[i].resize(stripe.BlockBytes(i));
  return blocks;
}

// Every set of one to m blocks, each in ascending order.
std::vector<Indices> ToleratedLosses(const Code& code) {
  std::vector<Indices> losses;
  for (unsigned mask = 1; mask < 1U << code.units(); ++mask) {
    if (std::popcount(mask) > code.parity_units()) continue;
    Indices& lost = losses.emplace_back();
    for (int i = 0; i < code.units(); ++i) {
      if ((mask >> i & 1) != 0) lost.push_back(i);
    }
  }
  return losses;
}

TEST(Stripe, Hadoop19180RebuildsEveryLossListInEveryOrder) {
  for (const char* code : {"rs-6-3", "rs-legacy-6-3"}) {
    const Stripe stripe = MakeStripe(code, 64, 1000);
    const Blocks blocks = RandomGroup(stripe, 1);
    int lists = 0;
    for (Indices lost : ToleratedLosses(stripe.code())) {
      do {
        ASSERT_EQ(Decode(stripe, blocks, SurvivorsOf(stripe, lost), lost), blocks);
        ++lists;
      } while (std::next_permutation(lost.begin(), lost.end()));
    }
    EXPECT_EQ(lists, 585);
  }
}

TEST(Stripe, IsaL10And40EveryToleratedLossInverts) {
  for (const char* code :
       {"rs-1-1", "rs-3-2", "rs-10-4", "rs-6-6", "rs-legacy-10-4", "rs-legacy-6-6", "xor-5-1"}) {
    const Stripe stripe = MakeStripe(code, 4, 100);
    const Blocks blocks = RandomGroup(stripe, 2);
    for (const Indices& lost : ToleratedLosses(stripe.code())) {
      ASSERT_EQ(Decode(stripe, blocks, SurvivorsOf(stripe, lost), lost), blocks) << code;
    }
  }
}

TEST(Stripe, IsaL10And40ASingularMatrixIsAnError) {
  const Matrix singular = {{1, 2, 3}, {2, 4, 6}, {0, 0, 1}};
  EXPECT_TRUE(FailsWith(SolveCombination(singular, {{1, 0, 0}}), ErrorCode::kUnrecoverable));
  // What the rows do span is still found, without the dependent row.
  EXPECT_EQ(*SolveCombination(singular, {{1, 2, 0}}), (Matrix{{1, 0, 3}}));
  EXPECT_TRUE(FailsWith(SolveCombination(singular, {{1}}), ErrorCode::kInvalidArgument));
}

TEST(Stripe, TheWidestCodesSurviveTheirWorstLoss) {
  for (const char* code : {"rs-200-55", "rs-legacy-200-55"}) {
    const Stripe stripe = MakeStripe(code, 2, 400);
    const Blocks blocks = RandomGroup(stripe, 3);
    Indices lost;
    for (int i = 0; i < 55; ++i) lost.push_back(3 * i);
    EXPECT_EQ(Decode(stripe, blocks, SurvivorsOf(stripe, lost), lost), blocks) << code;
  }
}

TEST(Stripe, Hdds10682RebuiltBlocksOfShortGroupsServeAsSources) {
  constexpr uint64_t kCell = 256;
  for (const uint64_t bytes :
       {uint64_t{1}, kCell - 1, kCell, kCell + 1, 6 * kCell - 1, 6 * kCell, 6 * kCell + 1}) {
    const Stripe stripe = MakeStripe("rs-6-3", kCell, bytes);
    const Blocks blocks = RandomGroup(stripe, bytes);
    for (const int first : SurvivorsOf(stripe, {})) {
      const Blocks repaired = Decode(stripe, blocks, SurvivorsOf(stripe, {first}), {first});
      ASSERT_EQ(repaired, blocks) << bytes;
      for (const int second : SurvivorsOf(stripe, {first})) {
        Indices candidates = SurvivorsOf(stripe, {first, second});
        candidates.insert(candidates.begin(), first);
        ASSERT_EQ(Decode(stripe, repaired, candidates, {second}), blocks) << bytes;
      }
    }
  }
}

TEST(Stripe, Hdfs16272LengthsPastTwoAndFourGibibytes) {
  const auto lengths = [](uint64_t data_bytes) {
    const Stripe stripe = MakeStripe("rs-6-3", kMiB, data_bytes);
    std::vector<uint64_t> all(9);
    for (int i = 0; i < 9; ++i) all[i] = stripe.BlockBytes(i);
    return all;
  };
  constexpr uint64_t kA = 341 * kMiB;
  EXPECT_THAT(lengths(2 * kGiB + 1), testing::ElementsAre(kA + kMiB, kA + kMiB, kA + 1, kA, kA, kA,
                                                          kA + kMiB, kA + kMiB, kA + kMiB));
  constexpr uint64_t kB = 683 * kMiB;
  EXPECT_THAT(lengths(4 * kGiB + 1),
              testing::ElementsAre(kB, kB, kB, kB, kB - kMiB + 1, kB - kMiB, kB, kB, kB));
}

TEST(Stripe, ChoosesTheEarliestSourcesAndNoMore) {
  const Stripe full = MakeStripe("rs-3-2", 10, 100);
  EXPECT_EQ(*full.ChooseSources({4, 4, 2, 1, 3}, {0}), (Indices{4, 2, 1}));
  const Stripe one_cell = MakeStripe("rs-6-3", 10, 10);
  EXPECT_EQ(*one_cell.ChooseSources({3, 7, 6, 8}, {0}), Indices{7});
}

TEST(Stripe, Hdfs16479TooFewSourcesAreNamed) {
  const Stripe stripe = MakeStripe("rs-6-3", 10, 100);
  EXPECT_TRUE(FailsWith(stripe.ChooseSources({1, 2, 3, 4, 5}, {0}), ErrorCode::kUnrecoverable,
                        "[1, 2, 3, 4, 5] of rs-6-3 are too few to rebuild [0]"));
  EXPECT_TRUE(FailsWith(stripe.Decoder({9}, {0}), ErrorCode::kInvalidArgument, "no block 9"));
}

TEST(Stripe, RefusesSizesOutOfRange) {
  const Code code = *Code::Parse("rs-6-3");
  EXPECT_TRUE(FailsWith(Stripe::Make(code, 0, 1), ErrorCode::kInvalidArgument, "cell"));
  EXPECT_TRUE(FailsWith(Stripe::Make(code, kGiB + 1, 1), ErrorCode::kInvalidArgument, "cell"));
  EXPECT_TRUE(FailsWith(Stripe::Make(code, 1, 0), ErrorCode::kInvalidArgument, "group"));
  EXPECT_TRUE(FailsWith(Stripe::Make(code, 1, UINT64_MAX), ErrorCode::kInvalidArgument, "group"));
}

}  // namespace
}  // namespace stripeline
