// Lists of strided byte ranges.
#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"

namespace stripeline {

inline constexpr uint64_t kMaxOffset = uint64_t{1} << 62;

// `count` runs of `bytes` bytes, whose starts are `stride` apart.
struct Extent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t stride = 0;
  uint64_t count = 1;

  bool operator==(const Extent&) const = default;
};

// Runs in ascending order that do not overlap.
using Ranges = std::vector<Extent>;

// One run, or no extent at all if `bytes` is 0.
Ranges Span(uint64_t offset, uint64_t bytes);

// Refuses empty runs, runs out of order or overlapping, and offsets past 2^62.
Status ValidateRanges(const Ranges& ranges);

// These and the cursor expect valid ranges.
uint64_t TotalBytes(const Ranges& ranges);
uint64_t EndOffset(const Ranges& ranges);
// How many of the bytes lie before `offset`.
uint64_t BytesBefore(const Ranges& ranges, uint64_t offset);

// Walks the bytes of `ranges`, which must outlive it.
class RangeCursor {
 public:
  explicit RangeCursor(const Ranges& ranges) : ranges_(&ranges) {}

  bool done() const { return extent_ == ranges_->size(); }
  // The next byte's offset, and the bytes from there to the end of its run. Not when done().
  uint64_t offset() const;
  uint64_t run_bytes() const;
  // Moves on by at most run_bytes().
  void Advance(uint64_t bytes);

 private:
  const Ranges* ranges_;
  size_t extent_ = 0;
  uint64_t run_ = 0;
  uint64_t within_run_ = 0;
};

}  // namespace stripeline
