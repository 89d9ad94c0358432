#include "coding/code.h"

#include <isa-l/erasure_code.h>
#include <jerasure.h>

#include "coding/testing/groups.h"

namespace stripeline {
namespace {

Matrix ParityRows(std::string_view name) {
  const Code code = *Code::Parse(name);
  Matrix rows;
  for (int i = code.data_units(); i < code.units(); ++i) rows.push_back(code.row(i));
  return rows;
}

TEST(Field, AgreesWithJerasureOnEveryProductAndInverse) {
  for (int a = 0; a < 256; ++a) {
    for (int b = 0; b < 256; ++b) ASSERT_EQ(GfMultiply(a, b), galois_single_multiply(a, b, 8));
    if (a != 0) {
      ASSERT_EQ(GfInverse(a), galois_single_divide(1, a, 8));
    }
  }
}

TEST(Code, HasHadoopsParityRows) {
  EXPECT_EQ(ParityRows("rs-6-3"), (Matrix{{0x7a, 0xba, 0x47, 0xa7, 0x8e, 0xf4},
                                          {0xba, 0x7a, 0xa7, 0x47, 0xf4, 0x8e},
                                          {0xad, 0x9d, 0xdd, 0x98, 0x3d, 0xaa}}));
  EXPECT_EQ(ParityRows("rs-legacy-6-3"), (Matrix{{0x08, 0x38, 0xd8, 0x3f, 0x04, 0xf5},
                                                 {0x0e, 0x22, 0xba, 0xb0, 0x38, 0x7f},
                                                 {0x07, 0x1b, 0x63, 0x8e, 0x3d, 0x8b}}));
  EXPECT_EQ(ParityRows("xor-3-1"), (Matrix{{1, 1, 1}}));
}

// As read off the chunks of a QFS cluster that codes with reed_sol_van.
TEST(Code, HasJerasuresParityRows) {
  EXPECT_EQ(
      ParityRows("Jerasure-6-3"),
      (Matrix{{1, 1, 1, 1, 1, 1}, {1, 225, 151, 172, 82, 200}, {1, 123, 245, 143, 244, 142}}));
  for (const auto& [k, m] : {std::pair{1, 1}, {1, 3}, {3, 2}, {254, 1}}) {
    EXPECT_EQ(ParityRows(fmt::format("jerasure-{}-{}", k, m)).front(), Row(k, 1));
  }
}

TEST(Code, RsIsIsalsCauchyMatrixAtEveryExtreme) {
  for (const auto& [k, m] : {std::pair{1, 1}, {10, 4}, {254, 1}, {1, 254}, {128, 127}}) {
    Row expected((k + m) * k);
    gf_gen_cauchy1_matrix(expected.data(), k + m, k);
    const Code code = *Code::Parse(fmt::format("rs-{}-{}", k, m));
    for (int i = 0; i < k + m; ++i) {
      ASSERT_EQ(code.row(i), Row(&expected[i * k], &expected[i * k] + k)) << code.name();
    }
  }
}

TEST(Code, HasTheRowsOfQfsAndCeph) {
  EXPECT_EQ(ParityRows("QCRS-6-3"),
            (Matrix{{1, 1, 1, 1, 1, 1}, {1, 2, 4, 8, 16, 32}, {1, 4, 16, 64, 29, 116}}));
  EXPECT_EQ(ParityRows("raid6-4-2"), (Matrix{{1, 1, 1, 1}, {1, 2, 4, 8}}));
  for (const auto& [k, m] : {std::pair{2, 1}, {32, 3}, {21, 4}}) {
    Row expected((k + m) * k);
    gf_gen_rs_matrix(expected.data(), k + m, k);
    const Code code = *Code::Parse(fmt::format("isa-{}-{}", k, m));
    for (int i = 0; i < k + m; ++i) {
      ASSERT_EQ(code.row(i), Row(&expected[i * k], &expected[i * k] + k)) << code.name();
    }
  }
  for (const char* name :
       {"qcrs-6-2", "qcrs-65-3", "raid6-4-3", "isa-22-4", "isa-4-5", "isa-33-2"}) {
    EXPECT_TRUE(FailsWith(Code::Parse(name), ErrorCode::kInvalidArgument, "another shape")) << name;
  }
}

TEST(Code, TheWidestIsaCodeSurvivesEveryFourLosses) {
  const Stripe stripe = MakeStripe("isa-21-4", 1, 21);
  std::vector<bool> is_lost(25);
  std::fill_n(is_lost.begin(), 4, true);
  do {
    std::array<Indices, 2> parts;
    for (int index = 0; index < 25; ++index) parts[is_lost[index] ? 1 : 0].push_back(index);
    ASSERT_TRUE(IsOk(stripe.Decoder(parts[0], parts[1])));
  } while (std::prev_permutation(is_lost.begin(), is_lost.end()));
}

TEST(Code, LegacyCodewordsVanishAtEveryRoot) {
  for (const auto& [k, m] : {std::pair{1, 1}, {3, 2}, {10, 4}, {254, 1}, {200, 55}}) {
    const Blocks blocks = RandomGroup(MakeStripe(fmt::format("rs-legacy-{}-{}", k, m), 1, k), k);
    for (int t = 0, root = 1; t < m; ++t, root = galois_single_multiply(root, 2, 8)) {
      int value = 0;  // By Horner's rule. Parity holds the low powers.
      for (int power = k + m - 1; power >= 0; --power) {
        value = galois_single_multiply(value, root, 8) ^ blocks[(power + k) % (k + m)][0];
      }
      ASSERT_EQ(value, 0) << k << "+" << m << ", root " << t;
    }
  }
}

TEST(Code, ParsesPolicyNamesInAnyCase) {
  const Code code = *Code::Parse("RS-Legacy-6-3-1024K");
  EXPECT_EQ(code.name(), "rs-legacy-6-3");
  EXPECT_EQ(code.policy_cell_bytes(), 1 << 20);
  EXPECT_EQ(code.data_units(), 6);
  EXPECT_EQ(code.parity_units(), 3);
  EXPECT_EQ(Code::Parse("xor-2-1")->policy_cell_bytes(), std::nullopt);
}

TEST(Code, RefusesBadNamesAndListsTheFamilies) {
  for (const char* name :
       {"", "rs", "rs-6", "rs-6-", "rs-6-3-", "rs-6-3x", "rs-6-3-1024", "rs--6-3", "rs-6-3-0k",
        "rs-0-3", "rs-6-0", "rs-255-1", "rs-4294967295-2", "rs-99999999999-1", "rsx-6-3",
        "hhxor-6-3", " rs-6-3", "lrc-12-2", "lrc-6-2-2"}) {
    EXPECT_TRUE(FailsWith(Code::Parse(name), ErrorCode::kInvalidArgument, "rs-legacy-K-M")) << name;
  }
  EXPECT_TRUE(FailsWith(Code::Parse("xor-4-2"), ErrorCode::kInvalidArgument, "than xor can"));
}

}  // namespace
}  // namespace stripeline
