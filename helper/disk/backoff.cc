#include "helper/disk/backoff.h"

#include <algorithm>

namespace stripeline {
namespace {

// Of the latest reads. The gap keeps a hiccup, or a read from the cache, from changing the verdict.
constexpr size_t kLateToBeSlow = 6;
constexpr size_t kLateToRecover = 2;

}  // namespace

void Backoff::NoteRead(uint64_t bytes, TimePoint start, TimePoint end) {
  if (start >= last_read_ + kMemory) *this = {};
  const double pieces = std::max(1.0, static_cast<double>(bytes) / kPieceBytes);
  late_ <<= 1;
  late_[0] = end - start > pieces * kPieceTime;
  slow_ = slow_ ? late_.count() > kLateToRecover : late_.count() >= kLateToBeSlow;
  last_read_ = end;
  rest_end_ = end + (end - start - kRestThreshold);
}

TimePoint Backoff::TurnOf(TimePoint asked, bool another_runs, TimePoint now) const {
  if (!IsSlow(now)) return now;
  const TimePoint latest = asked + kLongestHold;
  return another_runs ? latest : std::min(rest_end_, latest);
}

}  // namespace stripeline
