#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "helper/driver/activities.h"

namespace stripeline {

struct Straggler {
  enum class Cause { kDisk, kLink };

  Cause cause = Cause::kDisk;
  // One node, or else the sender and the receiver of a hop whose slow end cannot be told.
  std::vector<std::string> nodes;
  double bytes_per_second = 0;  // The plan's rate.
  double seconds_left = 0;      // At that rate.
};

// Looks for the one source that holds a running plan far below a rate that is known to be possible,
// by so much that planning again would pay. Waiting alone proves nothing, since every plan has a
// bottleneck.
class StragglerWatch {
 public:
  // The plan's targets walk from `start` to `end`. `usual_rate` is what such plans have lately
  // reached at the least, in bytes a second, or 0 if that is unknown.
  StragglerWatch(Millis window, uint64_t start, uint64_t end, double usual_rate)
      : window_(window), start_(start), end_(end), proven_rate_(usual_rate) {}

  // Call it a few times a window. It judges the last window.
  std::optional<Straggler> Observe(TimePoint now, const Activities& activities);

 private:
  struct Sighting {
    TimePoint time;
    uint64_t position = 0;  // Of the target that is furthest behind.
    Activities activities;
  };

  double SlowestSpareRate(const Activities& activities) const;

  const Millis window_;
  const uint64_t start_;
  const uint64_t end_;
  double proven_rate_;
  std::optional<TimePoint> first_seen_;
  std::deque<Sighting> sightings_;
};

}  // namespace stripeline
