#include "coding/multiplier.h"

#include <isa-l/erasure_code.h>
#include <jerasure.h>

#include "coding/testing/groups.h"

namespace stripeline {
namespace {

Blocks RandomBlocks(size_t count, size_t bytes, uint64_t seed) {
  Blocks blocks;
  for (size_t i = 0; i < count; ++i) blocks.push_back(RandomBytes(bytes, seed * 1000 + i));
  return blocks;
}

template <typename Byte = uint8_t>
std::vector<Byte*> Starts(Blocks& blocks, size_t offset = 0) {
  std::vector<Byte*> starts;
  for (auto& block : blocks) starts.push_back(reinterpret_cast<Byte*>(block.data() + offset));
  return starts;
}

TEST(Multiplier, EncodesAsJerasureDoes) {
  constexpr int kBytes = 4096;
  for (const char* name : {"rs-3-2", "rs-6-3", "rs-10-4", "rs-20-13", "rs-legacy-6-3", "xor-2-1"}) {
    const Code code = *Code::Parse(name);
    Matrix rows;
    std::vector<int> flat;
    for (int i = code.data_units(); i < code.units(); ++i) {
      rows.push_back(code.row(i));
      flat.insert(flat.end(), code.row(i).begin(), code.row(i).end());
    }
    Blocks data = RandomBlocks(code.data_units(), kBytes, 1);
    Blocks ours = RandomBlocks(rows.size(), kBytes, 2);
    Blocks theirs = RandomBlocks(rows.size(), kBytes, 3);
    Multiplier(rows).Apply(Starts(data), Starts(ours), kBytes);
    jerasure_matrix_encode(code.data_units(), code.parity_units(), 8, flat.data(),
                           Starts<char>(data).data(), Starts<char>(theirs).data(), kBytes);
    EXPECT_TRUE(ours == theirs) << name;
  }
}

TEST(Multiplier, IsaL244OverwritesJunkAndNothingElseAtAnyLengthAndAlignment) {
  for (size_t bytes = 0; bytes <= 200; ++bytes) {
    const size_t lead = bytes % 7;
    const Matrix matrix = RandomBlocks(1 + bytes % 8, 1 + bytes % 3, bytes);
    Blocks inputs = RandomBlocks(matrix[0].size(), lead + bytes + 1, 1);
    Blocks outputs = RandomBlocks(matrix.size(), lead + bytes + 64, 2);
    Blocks expected = outputs;
    for (size_t r = 0; r < matrix.size(); ++r) {
      for (size_t i = lead; i < lead + bytes; ++i) {
        expected[r][i] = 0;
        for (size_t c = 0; c < inputs.size(); ++c) {
          expected[r][i] ^= galois_single_multiply(matrix[r][c], inputs[c][i], 8);
        }
      }
    }
    Multiplier(matrix).Apply(Starts(inputs, lead), Starts(outputs, lead), bytes);
    ASSERT_EQ(outputs, expected) << bytes << " bytes";
  }
}

// Each kernel gets only the plain coefficients, as a helper on another processor would.
TEST(Multiplier, IsaL391And334EveryKernelGivesTheSameBytes) {
  std::vector kernels = {&ec_encode_data_base};
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.1")) kernels.push_back(&ec_encode_data_sse);
  if (__builtin_cpu_supports("avx2")) kernels.push_back(&ec_encode_data_avx2);
#endif
  constexpr int kBytes = 1001;
  const Matrix matrix = RandomBlocks(3, 6, 1);
  Blocks inputs = RandomBlocks(6, kBytes, 2);
  Blocks expected = RandomBlocks(3, kBytes, 3);
  Multiplier(matrix).Apply(Starts(inputs), Starts(expected), kBytes);

  // ec_init_tables may lay its tables out for GFNI, which these kernels cannot read.
  Row tables(3 * 6 * 32);
  for (size_t i = 0; i < 3 * 6; ++i) gf_vect_mul_init(matrix[i / 6][i % 6], &tables[i * 32]);
  for (const auto kernel : kernels) {
    Blocks outputs = RandomBlocks(3, kBytes, 4);
    kernel(kBytes, 6, 3, tables.data(), Starts(inputs).data(), Starts(outputs).data());
    EXPECT_TRUE(outputs == expected);
  }
}

}  // namespace
}  // namespace stripeline
