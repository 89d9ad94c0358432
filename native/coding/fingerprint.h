// A short digest of a block that is linear over GF(2^8), so that it commutes with the code:
// under one seed, digest(a*x + y) = a*digest(x) + digest(y).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace stripeline {

using Digest = std::array<uint8_t, 16>;

// sum += coefficient * term
void AddMultiple(Digest& sum, uint8_t coefficient, const Digest& term);

// Two blocks that differ have equal digests with probability 2^-32 + 2^-128 over the seed.
// Bytes never absorbed count as zeros. The function is part of the wire protocol.
class Fingerprinter {
 public:
  explicit Fingerprinter(uint64_t seed);

  // Adds the bytes that stand at `offset` in the block. Any order, length and alignment will do.
  void Absorb(uint64_t offset, ByteView bytes);
  Digest Finish() const;

 private:
  uint64_t seed_;
  std::vector<uint8_t> sums_;
};

}  // namespace stripeline
