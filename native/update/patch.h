#pragma once

#include <string>

#include "base/bytes.h"
#include "update/extents.h"

namespace stripeline::update {

// A block that is zero outside some extents. Deltas, and sums of them, are patches.
class Patch {
 public:
  Patch() = default;
  // Zeros.
  explicit Patch(Extents extents);
  // `packed` holds the bytes of each extent in turn.
  Patch(Extents extents, std::string packed);

  const Extents& extents() const { return extents_; }
  const std::string& packed() const { return packed_; }
  std::string TakePacked() && { return std::move(packed_); }
  bool empty() const { return extents_.empty(); }

  // `offset` is at or past the end of the last extent.
  void Append(uint64_t offset, ByteView bytes);
  // The bytes of `range`, which lies within one extent.
  MutableByteView At(Extent range);
  ByteView At(Extent range) const;

  // The part that lies within `windows`.
  Patch Within(const Extents& windows) const;
  // Adds `coefficient` times `term` in GF(2^8), and grows to cover it.
  void Add(uint8_t coefficient, const Patch& term);

 private:
  size_t PlaceOf(uint64_t offset) const;

  Extents extents_;
  std::vector<size_t> places_;  // Of each extent in `packed_`.
  std::string packed_;
};

}  // namespace stripeline::update
