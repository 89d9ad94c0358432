#pragma once

#include <vector>

#include "base/bytes.h"
#include "coding/stripe.h"

namespace stripeline::cli {

// The new content of consecutive strides of one QFS group. docs/formats.md has its bytes.
struct Strides {
  int64_t first_chunk =
      0;                // The id of the group's, which tells it from a later group in its place.
  uint64_t offset = 0;  // In the group's data, at a stride's start.
  uint64_t changed_offset = 0;
  uint64_t changed_bytes = 0;
  std::vector<uint8_t> data;  // Only the group's last stride may be short.

  std::vector<uint8_t> Serialize() const;
  static Result<Strides> Parse(ByteView stored);

  bool Fit(const Stripe& stripe) const;
  // Where they start in each chunk.
  uint64_t ChunkOffset(const Stripe& stripe) const { return offset / stripe.code().data_units(); }
  // What each chunk holds from there on, by index and parities too.
  std::vector<std::vector<uint8_t>> Encode(const Stripe& stripe) const;
  Indices ChangedChunks(const Stripe& stripe) const;
};

}  // namespace stripeline::cli
