#pragma once

#include <deque>
#include <optional>

#include "base/clock.h"
#include "wire/coordinator.pb.h"

namespace stripeline::coordinator {

// Works out a recovery's size and rate from readings of the NameNode's backlog. Not thread-safe.
class RecoveryProgress {
 public:
  // The rate covers this long. A longer gap between readings begins a new recovery.
  static constexpr Millis kWindow = std::chrono::minutes(1);

  void Note(const wire::Backlog& backlog, TimePoint now);

  // Nothing is described until the next reading, which may still continue the recovery.
  void Interrupt() { interrupted_ = true; }

  // Without `state`, `detail` and `asking`. Nothing before the first reading.
  std::optional<wire::Recovery> Describe(TimePoint now) const;

 private:
  struct Reading {
    TimePoint time;
    uint64_t repaired;  // The sum of all falls in the count, so that a second loss hides none.
  };

  wire::Recovery latest_;
  std::deque<Reading> readings_;
  bool interrupted_ = true;
};

}  // namespace stripeline::coordinator
