#include "coding/fingerprint.h"

#include <fmt/format.h>

#include <set>

#include "coding/testing/groups.h"

namespace stripeline {
namespace {

Digest DigestOf(ByteView bytes, uint64_t seed = 7, uint64_t offset = 0) {
  Fingerprinter fingerprinter(seed);
  fingerprinter.Absorb(offset, bytes);
  return fingerprinter.Finish();
}

TEST(Fingerprint, IsLinear) {
  const auto x = RandomBytes(20001, 1);
  const auto y = RandomBytes(20001, 2);
  auto mixed = y;
  for (size_t i = 0; i < x.size(); ++i) mixed[i] ^= GfMultiply(0x53, x[i]);
  Digest expected = DigestOf(y);
  AddMultiple(expected, 0x53, DigestOf(x));
  EXPECT_EQ(DigestOf(mixed), expected);
}

TEST(Fingerprint, IgnoresOrderAndCuts) {
  const auto bytes = RandomBytes(50000, 3);
  std::mt19937 random(4);
  for (const size_t longest : {3, 70, 9000}) {
    std::vector<std::pair<size_t, size_t>> parts;
    for (size_t at = 0; at < bytes.size(); at += parts.back().second) {
      parts.emplace_back(at, std::min(1 + random() % longest, bytes.size() - at));
    }
    std::shuffle(parts.begin(), parts.end(), random);
    Fingerprinter fingerprinter(7);
    for (const auto& [at, length] : parts) fingerprinter.Absorb(at, {&bytes[at], length});
    EXPECT_EQ(fingerprinter.Finish(), DigestOf(bytes)) << longest;
  }
}

TEST(Fingerprint, CountsAbsentBytesAsZeros) {
  auto bytes = RandomBytes(5000, 5);
  const Digest unpadded = DigestOf(bytes);
  bytes.resize(9000);
  EXPECT_EQ(DigestOf(bytes), unpadded);
  EXPECT_EQ(Fingerprinter(7).Finish(), Digest{});
}

TEST(Fingerprint, CatchesSwappedSlices) {
  for (const size_t slice_bytes : {512, 4096, 32768}) {
    const auto bytes = RandomBytes(4 * slice_bytes, 6);
    auto swapped = bytes;
    std::swap_ranges(&swapped[0], &swapped[slice_bytes], &swapped[2 * slice_bytes]);
    for (uint64_t seed = 0; seed < 20; ++seed) {
      ASSERT_NE(DigestOf(swapped, seed), DigestOf(bytes, seed));
    }
  }
}

TEST(Fingerprint, DependsOnSeedAndPosition) {
  const std::vector<uint8_t> one = {1};
  std::set<Digest> digests = {Digest{}};
  for (const uint64_t offset : {uint64_t{0}, uint64_t{1}, 4 * kKiB, 4 * kGiB, 4096 * 4 * kGiB}) {
    for (const uint64_t seed : {0, 1})
      EXPECT_TRUE(digests.insert(DigestOf(one, seed, offset)).second);
  }
}

// Helpers of different versions compare digests. Changing this value needs a new protocol version.
TEST(Fingerprint, MatchesThePinnedDigest) {
  std::vector<uint8_t> bytes(10000);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i % 251;
  EXPECT_EQ(fmt::format("{:02x}", fmt::join(DigestOf(bytes, 0x0123456789abcdef, 1000), "")),
            "78b326de18c3a8988d73e2a536a58503");
}

}  // namespace
}  // namespace stripeline
