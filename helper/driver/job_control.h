#pragma once

#include <atomic>
#include <limits>
#include <memory>

#include "base/wait.h"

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

  const Waker& waker() const { return *waker_; }
  uint64_t position_limit() const { return position_limit_; }

  std::atomic<uint64_t> staged_bytes = 0;

 private:
  const TimePoint deadline_;
  std::atomic<uint64_t> position_limit_;
  std::atomic<bool> cancelled_ = false;
  std::shared_ptr<Waker> owned_waker_;
  std::atomic<const Waker*> waker_ = nullptr;
};

}  // namespace stripeline
