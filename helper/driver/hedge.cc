#include "helper/driver/hedge.h"

#include <algorithm>

namespace stripeline {
namespace {

// A node lags once it has taken this many times as long to open as the median one.
constexpr int kHedgeFactor = 4;

}  // namespace

TimePoint Hedge::Deadline(const Opening& opening, TimePoint now) {
  if (opening.awaited == 0) return now;
  if (!lag_time_ && 2 * opening.awaited <= opening.nodes + 1) {
    lag_time_ = start_ + std::max<Clock::duration>(least_wait_, kHedgeFactor * (now - start_));
  }
  return lag_time_ && opening.required <= replacements_ ? *lag_time_ : TimePoint::max();
}

}  // namespace stripeline
