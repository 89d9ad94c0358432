// Sets of byte ranges within a block.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stripeline::update {

struct Extent {
  uint64_t offset = 0;
  uint64_t bytes = 0;

  uint64_t end() const { return offset + bytes; }
  bool operator==(const Extent&) const = default;
};

// It has no bytes if they do not overlap.
inline Extent Overlap(Extent a, Extent b) {
  const uint64_t begin = std::max(a.offset, b.offset);
  return {begin, std::max(begin, std::min(a.end(), b.end())) - begin};
}

// In order. None is empty, and none touches another.
using Extents = std::vector<Extent>;

// Adds one that starts no sooner than the last.
void Extend(Extents& extents, Extent next);
Extents Union(const Extents& a, const Extents& b);
// The parts that lie within `window`.
Extents Clip(const Extents& extents, Extent window);
// The whole units that they touch.
Extents RoundOut(const Extents& extents, uint64_t unit_bytes);
uint64_t TotalBytes(const Extents& extents);

}  // namespace stripeline::update
