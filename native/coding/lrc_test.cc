#include <bit>
#include <random>

#include "coding/cross_check.h"
#include "coding/testing/groups.h"

namespace stripeline {
namespace {

constexpr uint64_t kCell = 8;

Stripe Lrc(uint64_t data_bytes = 24 * kCell) { return MakeStripe("LRC-12-2-2", kCell, data_bytes); }

// The paper's layout, without asking the code. The global parities are in group 2.
int GroupOf(int index) { return index < 12 ? index / 6 : std::min(index - 12, 2); }

// Every set of one to `most` stored blocks.
std::vector<Indices> Losses(const Stripe& stripe, int most) {
  const Indices stored = SurvivorsOf(stripe, {});
  std::vector<Indices> losses;
  for (unsigned mask = 1; mask < 1U << stored.size(); ++mask) {
    if (std::popcount(mask) > most) continue;
    Indices& lost = losses.emplace_back();
    for (size_t i = 0; i < stored.size(); ++i) {
      if ((mask >> i & 1) != 0) lost.push_back(stored[i]);
    }
  }
  return losses;
}

// Each local group makes up for one of its losses, and the global parities for two more.
bool AnyCodeCouldDecode(const Indices& lost) {
  std::array<int, 3> counts{};
  for (const int index : lost) ++counts.at(GroupOf(index));
  return std::max(counts[0] - 1, 0) + std::max(counts[1] - 1, 0) + counts[2] <= 2;
}

void ExpectRebuilds(const Stripe& stripe, const Blocks& blocks, const Indices& sources,
                    const Indices& lost) {
  const Matrix decoder = *stripe.Decoder(sources, lost);
  for (size_t row = 0; row < lost.size(); ++row) {
    std::vector<uint8_t> sum(blocks[0].size());
    for (size_t column = 0; column < sources.size(); ++column) {
      const std::vector<uint8_t>& source = blocks[sources[column]];
      for (size_t i = 0; i < source.size(); ++i) {
        sum[i] ^= GfMultiply(decoder[row][column], source[i]);
      }
    }
    sum.resize(stripe.BlockBytes(lost[row]));
    ASSERT_EQ(sum, blocks[lost[row]]) << testing::PrintToString(lost);
  }
}

Digests DigestsOf(const Blocks& blocks, const Indices& indices) {
  Digests digests;
  for (const int index : indices) {
    Fingerprinter fingerprinter(5);
    fingerprinter.Absorb(0, blocks[index]);
    digests[index] = fingerprinter.Finish();
  }
  return digests;
}

TEST(Lrc, HasFixedParityRows) {
  const Code code = Lrc().code();
  EXPECT_EQ(code.name(), "lrc-12-2-2");
  EXPECT_EQ(code.row(12), (Row{1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(code.row(13), (Row{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}));
  EXPECT_EQ(code.row(14), (Row{1, 2, 3, 4, 5, 6, 0x10, 0x20, 0x30, 0x40, 0x50, 0x60}));
  EXPECT_EQ(code.row(15), (Row{1, 4, 5, 0x10, 0x11, 0x14, 0x1d, 0x74, 0x69, 0xcd, 0xd0, 0xb9}));
  EXPECT_EQ(code.tolerated_losses(), 3);
  EXPECT_EQ(code.most_spares(), 9);
  EXPECT_EQ(Code::Parse("rs-10-4")->tolerated_losses(), 4);
  EXPECT_EQ(Code::Parse("rs-10-4")->most_spares(), 3);
}

TEST(Lrc, DecodesEveryLossThatAnyCodeOfItsShapeCould) {
  const Stripe stripe = Lrc();
  const Blocks blocks = RandomGroup(stripe, 1);
  std::array<int, 5> decoded{};
  for (const Indices& lost : Losses(stripe, 4)) {
    const Result<Indices> sources = stripe.ChooseSources(SurvivorsOf(stripe, lost), lost);
    ASSERT_EQ(sources.ok(), AnyCodeCouldDecode(lost)) << testing::PrintToString(lost);
    if (!sources.ok()) continue;
    ExpectRebuilds(stripe, blocks, *sources, lost);
    ++decoded.at(lost.size());
  }
  // The paper's 86% of the 1820 losses of four.
  EXPECT_THAT(decoded, testing::ElementsAre(0, 16, 120, 560, 1568));
}

TEST(Lrc, ShortStripesSurviveAnyThreeLossesAndAreMdsWithinOneGroup) {
  for (uint64_t cells = 1; cells <= 13; ++cells) {
    const Stripe stripe = Lrc(cells * kCell - 3);
    const Blocks blocks = RandomGroup(stripe, cells);
    EXPECT_EQ(stripe.Stores(13), cells > 6);
    bool always_needs_all = true;
    for (const Indices& lost : Losses(stripe, 3)) {
      const Indices sources = *stripe.ChooseSources(SurvivorsOf(stripe, lost), lost);
      ExpectRebuilds(stripe, blocks, sources, lost);
      always_needs_all &= std::ssize(sources) == stripe.stored_data_units();
    }
    EXPECT_EQ(stripe.IsMds(), always_needs_all) << cells;
    EXPECT_EQ(stripe.IsMds(), cells <= 6);
  }
}

TEST(Lrc, OneLossNeedsOnlyItsGroupMatesInAnyOrder) {
  const Stripe stripe = Lrc();
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): repeatable.
  for (int round = 0; round < 20 * 16; ++round) {
    const int lost = round % 16;
    Indices candidates = SurvivorsOf(stripe, {lost});
    std::shuffle(candidates.begin(), candidates.end(), random);
    const Indices sources = *stripe.ChooseSources(candidates, {lost});
    if (lost >= 14) {
      EXPECT_EQ(sources.size(), 12);
      continue;
    }
    std::erase_if(candidates, [lost](int index) { return GroupOf(index) != GroupOf(lost); });
    EXPECT_EQ(sources, candidates);
  }
}

TEST(Lrc, SparesAreEvidenceOnlyIfAnEquationLinksThemToTheSources) {
  const Stripe stripe = Lrc();
  const Indices mates = {1, 2, 3, 4, 5, 12};
  const auto with = [&](const Indices& spares) {
    Indices survivors = mates;
    survivors.insert(survivors.end(), spares.begin(), spares.end());
    return *WeighEvidence(stripe, survivors, {0});
  };
  for (const Indices& idle : {Indices{}, {14, 15}, {6, 7, 14}, {6, 7, 8, 9, 10, 11, 13}}) {
    EXPECT_FALSE(with(idle).tests_sources);
    EXPECT_EQ(with(idle).relevant, mates);
  }
  EXPECT_TRUE(with({6, 7, 8, 9, 10, 11, 14}).tests_sources);
  EXPECT_EQ(with({6, 7, 8, 9, 10, 11, 14}).relevant.size(), 13);
}

TEST(Lrc, SourcesCountAsTestedExactlyIfNoWrongBlockSpoilsAResultUnseen) {
  const Stripe stripe = Lrc();
  Blocks blocks = RandomGroup(stripe, 2);
  const Digests right = DigestsOf(blocks, SurvivorsOf(stripe, {}));
  for (auto& block : blocks) block[0] ^= 1;
  const Digests wrong = DigestsOf(blocks, SurvivorsOf(stripe, {}));

  for (const Indices& absent : Losses(stripe, 3)) {
    const int lost = absent.back();
    const Indices survivors = SurvivorsOf(stripe, absent);
    bool escapes = false;
    for (const int liar : survivors) {
      Digests heard;
      for (const int index : survivors) heard[index] = (index == liar ? wrong : right).at(index);
      const Verdict verdict = JudgeSurvivors(stripe, heard);
      if (verdict.kind == Verdict::Kind::kOutvoted) {
        ASSERT_EQ(verdict.wrong, Indices{liar});
      } else if (verdict.kind != Verdict::Kind::kConflict) {
        escapes |= *ExpectedDigest(stripe, heard, lost) != right.at(lost);
      }
      ASSERT_TRUE(absent.size() > 1 || verdict.kind == Verdict::Kind::kOutvoted);
    }
    ASSERT_EQ(WeighEvidence(stripe, survivors, {lost})->tests_sources, !escapes)
        << testing::PrintToString(absent);
  }
}

}  // namespace
}  // namespace stripeline
