#pragma once

#include <optional>

#include "base/clock.h"

namespace stripeline {

// Decides when a client's read stops waiting for nodes that are slow to open. Where all disks are
// busy, another node would be no quicker, so the measure is the nodes' own.
class Hedge {
 public:
  struct Opening {
    size_t nodes = 0;
    size_t awaited = 0;
    size_t required = 0;  // Of those awaited.
  };

  // The read could do without `replacements` of its required nodes.
  Hedge(TimePoint start, Millis least_wait, size_t replacements)
      : start_(start), least_wait_(least_wait), replacements_(replacements) {}

  // How long to wait for those that are still awaited. Call it soon after a node answers.
  TimePoint Deadline(const Opening& opening, TimePoint now);

 private:
  const TimePoint start_;
  const Millis least_wait_;
  const size_t replacements_;
  std::optional<TimePoint> lag_time_;  // Set once the median node has answered.
};

}  // namespace stripeline
