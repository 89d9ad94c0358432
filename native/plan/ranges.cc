#include "plan/ranges.h"

#include <algorithm>

namespace stripeline {
namespace {

uint64_t EndOf(const Extent& extent) {
  return extent.offset + (extent.count - 1) * extent.stride + extent.bytes;
}

// Avoids EndOf, which may overflow.
bool EndsWithinLimit(const Extent& extent) {
  if (extent.offset > kMaxOffset || extent.bytes > kMaxOffset - extent.offset) return false;
  const uint64_t room = kMaxOffset - extent.offset - extent.bytes;
  return extent.count == 1 || extent.stride <= room / (extent.count - 1);
}

}  // namespace

Ranges Span(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return {};
  return {Extent{.offset = offset, .bytes = bytes}};
}

Status ValidateRanges(const Ranges& ranges) {
  uint64_t end = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Extent& extent = ranges[i];
    const auto refuse = [i](std::string_view fault) {
      return MakeError(ErrorCode::kInvalidArgument, "extent {} {}", i, fault);
    };
    if (extent.bytes == 0 || extent.count == 0) return refuse("is empty");
    if (extent.count > 1 && extent.stride < extent.bytes) return refuse("has runs that overlap");
    if (!EndsWithinLimit(extent)) return refuse("ends past 2^62");
    if (extent.offset < end) return refuse("starts before the one before it ends");
    end = EndOf(extent);
  }
  return {};
}

uint64_t TotalBytes(const Ranges& ranges) {
  uint64_t total = 0;
  for (const Extent& extent : ranges) total += extent.bytes * extent.count;
  return total;
}

uint64_t EndOffset(const Ranges& ranges) { return ranges.empty() ? 0 : EndOf(ranges.back()); }

uint64_t BytesBefore(const Ranges& ranges, uint64_t offset) {
  uint64_t total = 0;
  for (const Extent& extent : ranges) {
    if (offset <= extent.offset) break;
    const uint64_t distance = offset - extent.offset;
    const uint64_t run =
        extent.count == 1 ? 0 : std::min(distance / extent.stride, extent.count - 1);
    total += run * extent.bytes + std::min(distance - run * extent.stride, extent.bytes);
  }
  return total;
}

uint64_t RangeCursor::offset() const {
  const Extent& extent = (*ranges_)[extent_];
  return extent.offset + run_ * extent.stride + within_run_;
}

uint64_t RangeCursor::run_bytes() const { return (*ranges_)[extent_].bytes - within_run_; }

void RangeCursor::Advance(uint64_t bytes) {
  if (bytes == 0) return;
  const Extent& extent = (*ranges_)[extent_];
  within_run_ += bytes;
  if (within_run_ < extent.bytes) return;
  within_run_ = 0;
  if (++run_ < extent.count) return;
  run_ = 0;
  ++extent_;
}

}  // namespace stripeline
