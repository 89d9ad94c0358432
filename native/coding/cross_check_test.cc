#include "coding/cross_check.h"

#include "coding/testing/groups.h"

namespace stripeline {
namespace {

using Kind = Verdict::Kind;

class CrossCheck : public testing::Test {
 protected:
  static constexpr uint64_t kCell = 100;

  void Use(uint64_t data_bytes, std::string_view code = "rs-6-3") {
    stripe_ = MakeStripe(code, kCell, data_bytes);
    blocks_ = RandomGroup(stripe_, data_bytes);
  }
  void Zero(int index) { blocks_[index].assign(blocks_[index].size(), 0); }
  void Flip(int index) { blocks_[index][index] ^= 1; }

  Digests DigestsOf(const Indices& indices) const {
    Digests digests;
    for (const int index : indices) {
      Fingerprinter fingerprinter(11);
      fingerprinter.Absorb(0, blocks_[index]);
      digests[index] = fingerprinter.Finish();
    }
    return digests;
  }
  Verdict JudgeWithout(const Indices& lost) const {
    return JudgeSurvivors(stripe_, DigestsOf(SurvivorsOf(stripe_, lost)));
  }

  Stripe stripe_ = MakeStripe("rs-6-3", kCell, 1000);
  Blocks blocks_ = RandomGroup(stripe_, 1);
};

TEST_F(CrossCheck, SoundBlocksAgreeWhileThereIsASpare) {
  EXPECT_EQ(JudgeWithout({0, 7}).kind, Kind::kAgree);
  EXPECT_EQ(JudgeWithout({0, 7}).trusted, SurvivorsOf(stripe_, {0, 7}));
  EXPECT_EQ(JudgeWithout({0, 1, 7}).kind, Kind::kNoSpare);
  EXPECT_EQ(JudgeWithout({0, 1, 7}).trusted.size(), 6);
}

TEST_F(CrossCheck, OneSpareDetectsAWrongBlockAndTwoNameIt) {
  for (int wrong = 2; wrong < 9; ++wrong) {
    Flip(wrong);
    const Verdict named = JudgeWithout({0});
    EXPECT_EQ(named.kind, Kind::kOutvoted);
    EXPECT_EQ(named.wrong, Indices{wrong});
    EXPECT_EQ(named.trusted, SurvivorsOf(stripe_, {0, wrong}));
    const Verdict detected = JudgeWithout({0, 1});
    EXPECT_EQ(detected.kind, Kind::kConflict);
    EXPECT_TRUE(detected.trusted.empty());
    Flip(wrong);
  }
}

TEST_F(CrossCheck, TwoWrongBlocksAreAConflict) {
  Flip(2);
  Flip(7);
  EXPECT_EQ(JudgeWithout({0}).kind, Kind::kConflict);
}

TEST_F(CrossCheck, Hdfs14768AZeroedParityIsOutvotedAndTheTrueBlockExpected) {
  Zero(6);
  const Verdict verdict = JudgeWithout({0});
  EXPECT_EQ(verdict.kind, Kind::kOutvoted);
  EXPECT_EQ(verdict.wrong, Indices{6});
  EXPECT_EQ(*ExpectedDigest(stripe_, DigestsOf(verdict.trusted), 0), DigestsOf({0}).at(0));
}

TEST_F(CrossCheck, Hdfs14768TwoZeroedParitiesLeaveNoWitness) {
  Zero(6);
  Zero(7);
  EXPECT_EQ(JudgeWithout({0}).kind, Kind::kConflict);
}

TEST_F(CrossCheck, Hdfs14768AZeroedParityAndAWrongBlockAreBothNamed) {
  Use(2000, "rs-10-4");
  Zero(11);
  Flip(3);
  EXPECT_EQ(JudgeWithout({0}).wrong, (Indices{3, 11}));
}

TEST_F(CrossCheck, Hdfs15186ZerosNeverOutvoteAOneCellFile) {
  Use(kCell);
  Zero(6);
  Zero(7);
  EXPECT_EQ(JudgeWithout({0}).kind, Kind::kConflict);
  EXPECT_EQ(JudgeWithout({8}).kind, Kind::kConflict);
  const Verdict verdict = JudgeWithout({});
  EXPECT_EQ(verdict.trusted, (Indices{0, 8}));
  EXPECT_EQ(verdict.wrong, (Indices{6, 7}));
  Zero(8);
  EXPECT_EQ(JudgeWithout({}).kind, Kind::kConflict);
}

TEST_F(CrossCheck, Hdfs15186AFileOfZerosRaisesNoAlarm) {
  for (const uint64_t bytes : {kCell, 10 * kCell}) {
    Use(bytes);
    blocks_ = EncodeGroup(stripe_, std::vector<uint8_t>(bytes));
    EXPECT_EQ(JudgeWithout({0}).kind, Kind::kAgree);
  }
}

TEST_F(CrossCheck, Hdfs15759AWrongResultMissesItsExpectedDigest) {
  const Digest expected = *ExpectedDigest(stripe_, DigestsOf(SurvivorsOf(stripe_, {5})), 5);
  EXPECT_EQ(DigestsOf({5}).at(5), expected);
  Flip(5);
  EXPECT_NE(DigestsOf({5}).at(5), expected);
  EXPECT_TRUE(FailsWith(ExpectedDigest(stripe_, DigestsOf({1, 2}), 5), ErrorCode::kUnrecoverable));
}

TEST_F(CrossCheck, AOneCellGroupNeedsOneSource) {
  Use(kCell);
  EXPECT_EQ(JudgeWithout({0, 6, 7}).kind, Kind::kNoSpare);
  EXPECT_EQ(JudgeWithout({0, 6}).kind, Kind::kAgree);
  // A block that does not exist is no witness.
  EXPECT_EQ(JudgeSurvivors(stripe_, DigestsOf({3, 8})).kind, Kind::kNoSpare);
  Flip(7);
  EXPECT_EQ(JudgeWithout({0}).wrong, Indices{7});
}

}  // namespace
}  // namespace stripeline
