// The block is read as rows of 4096 bytes. Each of four sums adds up the rows, every row times a
// coefficient of its own. If two blocks differ in some column, each sum is uniform there, so all
// four miss with probability 2^-32. Finish multiplies the sums by a uniform matrix of 16 rows,
// which misses with probability 2^-128.
#include "coding/fingerprint.h"

#include <isa-l/erasure_code.h>

#include <algorithm>

#include "coding/matrix.h"

namespace stripeline {
namespace {

constexpr size_t kRowBytes = 4096;
constexpr size_t kSums = 4;
constexpr size_t kTableBytes = 32;
// Rows draw from the start of the seed's sequence and Finish from here, which no row reaches.
constexpr uint64_t kFirstFoldDraw = uint64_t{1} << 63;
constexpr uint64_t kDrawStep = 0x9e3779b97f4a7c15;

uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Element `number` of the SplitMix64 sequence that starts at `key`.
uint64_t Draw(uint64_t key, uint64_t number) { return Mix(key + (number + 1) * kDrawStep); }

using Batch = std::array<uint64_t, 512>;

[[gnu::always_inline]] inline void DrawEach(uint64_t key, uint64_t first, Batch& batch) {
  uint64_t state = key + first * kDrawStep;
  for (uint64_t& draw : batch) draw = Mix(state += kDrawStep);
}

#if defined(__x86_64__)
// The same loop, which the compiler turns into eight draws at a time.
__attribute__((target("avx512dq"))) void DrawEachWidely(uint64_t key, uint64_t first,
                                                        Batch& batch) {
  DrawEach(key, first, batch);
}
#endif

// Elements `first` and on. They are most of the arithmetic in a short read.
void DrawBatch(uint64_t key, uint64_t first, Batch& batch) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq")) return DrawEachWidely(key, first, batch);
#endif
  DrawEach(key, first, batch);
}

}  // namespace

void AddMultiple(Digest& sum, uint8_t coefficient, const Digest& term) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] ^= GfMultiply(coefficient, term[i]);
}

Fingerprinter::Fingerprinter(uint64_t seed) : seed_(seed), sums_(kSums * kRowBytes) {}

void Fingerprinter::Absorb(uint64_t offset, ByteView bytes) {
  const uint64_t key = Mix(seed_);
  std::array<uint8_t, kSums> coefficients;
  alignas(32) std::array<uint8_t, kSums * kTableBytes> tables;
  std::array<uint8_t*, kSums> sums;
  while (!bytes.empty()) {
    const size_t column = offset % kRowBytes;
    const size_t part_bytes = std::min(bytes.size(), kRowBytes - column);
    StoreBigEndian(coefficients.data(), static_cast<uint32_t>(Draw(key, offset / kRowBytes)));
    for (size_t j = 0; j < kSums; ++j) sums[j] = &sums_[j * kRowBytes + column];
    ec_init_tables(1, kSums, coefficients.data(), tables.data());
    ec_encode_data_update(static_cast<int>(part_bytes), 1, kSums, 0, tables.data(),
                          const_cast<uint8_t*>(bytes.data()), sums.data());
    offset += part_bytes;
    bytes = bytes.subspan(part_bytes);
  }
}

Digest Fingerprinter::Finish() const {
  // The digest is the sum of sums_[i] times a random column i. Adding up the columns that share a
  // factor first leaves 255 products to take, not 16,384.
  const uint64_t key = Mix(seed_);
  std::array<std::array<uint64_t, 2>, 256> columns_by_factor{};
  alignas(64) Batch halves;
  for (size_t first = 0; first < sums_.size(); first += halves.size() / 2) {
    DrawBatch(key, kFirstFoldDraw + 2 * first, halves);
    for (size_t i = 0; i < halves.size() / 2; ++i) {
      std::array<uint64_t, 2>& columns = columns_by_factor[sums_[first + i]];
      columns[0] ^= halves[2 * i];
      columns[1] ^= halves[2 * i + 1];
    }
  }
  // A factor is the sum of its bits, which leaves 8.
  Digest digest{};
  for (size_t bit = 128; bit > 0; bit /= 2) {
    std::array<uint64_t, 2> sum{};
    for (size_t rest = 0; rest < bit; ++rest) {
      for (size_t half = 0; half < sum.size(); ++half) {
        sum[half] ^= columns_by_factor[bit + rest][half];
        columns_by_factor[rest][half] ^= columns_by_factor[bit + rest][half];
      }
    }
    Digest column;
    StoreBigEndian(column.data(), sum[0]);
    StoreBigEndian(column.data() + sizeof(uint64_t), sum[1]);
    AddMultiple(digest, static_cast<uint8_t>(bit), column);
  }
  return digest;
}

}  // namespace stripeline
