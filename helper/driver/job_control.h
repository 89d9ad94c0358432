#pragma once

#include <algorithm>
#include <atomic>
#include <limits>
#include <memory>

#include <functional>
#include <mutex>
#include "base/random.h"
#include "base/wait.h"
#include "wire/work.pb.h"

namespace stripeline {

// How other threads steer and watch a running job.
class JobControl {
 public:
  static constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

  JobControl(TimePoint deadline, uint64_t position_limit)
      : deadline_(deadline), position_limit_(position_limit) {}

  void Cancel() { cancelled_ = true; }
  // Lets the job's steps walk up to `limit`.
  void Grant(uint64_t limit) {
    position_limit_ = limit;
    if (const Waker* waker = waker_) waker->Wake();
  }

  // kCancelled or kTimedOut once the job should stop.
  Status Check() const {
    if (cancelled_) return MakeError(ErrorCode::kCancelled, "it was cancelled");
    if (Clock::now() >= deadline_) return MakeError(ErrorCode::kTimedOut, "its deadline passed");
    return {};
  }

  // The job's thread calls this once, as it starts: a job in a queue should cost no descriptor.
  Status Begin() {
    SL_ASSIGN(owned_waker_, Waker::Make());
    waker_ = owned_waker_.get();
    return {};
  }

  // From now on, lets the steps walk no faster than this from `position`; 0 is no limit. Only the
  // job's thread calls this and position_limit.
  void SetPace(uint64_t bytes_per_second, uint64_t position) {
    pace_ = {bytes_per_second, position, Clock::now()};
  }
  uint64_t position_limit() const {
    if (pace_.bytes_per_second == 0) return position_limit_;
    const auto ticks = static_cast<uint64_t>((Clock::now() - pace_.start) / kPaceTick) + 1;
    const uint64_t bytes = ticks * pace_.bytes_per_second * kPaceTick.count() / 1000;
    return std::min<uint64_t>(position_limit_, pace_.position + bytes);
  }

  const Waker& waker() const { return *waker_; }
  TimePoint deadline() const { return deadline_; }
  // Names the job to other nodes.
  uint64_t ticket() const { return ticket_; }

  void SetRoute(wire::Route route) {
    const std::lock_guard lock(mutex_);
    route_ = std::move(route);
  }
  wire::Route route() const {
    const std::lock_guard lock(mutex_);
    return route_;
  }

  std::atomic<uint64_t> staged_bytes = 0;
  // If set, it is called while the job waits for its turn. An error ends the wait.
  std::function<Status()> while_waiting;
  TimePoint due = TimePoint::max();  // It waits for its turn no longer. Set before it starts.

 private:
  static constexpr Millis kPaceTick{100};

  struct Pace {
    uint64_t bytes_per_second = 0;
    uint64_t position = 0;
    TimePoint start;
  };

  const uint64_t ticket_ = FreshRandom() | 1;
  Pace pace_;
  const TimePoint deadline_;
  std::atomic<uint64_t> position_limit_;
  std::atomic<bool> cancelled_ = false;
  std::shared_ptr<Waker> owned_waker_;
  std::atomic<const Waker*> waker_ = nullptr;
  mutable std::mutex mutex_;
  wire::Route route_;
};

}  // namespace stripeline
