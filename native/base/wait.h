// Waiting for several things at once, always with a deadline.
#pragma once

#include <poll.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/clock.h"
#include "base/file.h"

namespace stripeline {

// Lets any thread end another's wait. A wake-up that comes before the wait is not lost.
class Waker {
 public:
  // kBusy if the process is out of descriptors.
  static Result<std::shared_ptr<Waker>> Make();
  explicit Waker(Fd event) : event_(std::move(event)) {}

  void Wake() const;
  void Clear() const;
  int fd() const { return event_.get(); }

 private:
  Fd event_;
};

// The things that would let one thread go on. Wait returns at the first of them.
class WaitSet {
 public:
  explicit WaitSet(TimePoint deadline) : deadline_(deadline) {}

  void Readable(int fd) { watched_.push_back({fd, POLLIN, 0}); }
  void Writable(int fd) { watched_.push_back({fd, POLLOUT, 0}); }
  void Until(TimePoint time) { deadline_ = std::min(deadline_, time); }

  // May return early for no reason, so call it in a loop.
  void Wait();
  // Also returns when `waker` is woken, and clears it.
  void Wait(const Waker& waker);

  // Whether `fd` was among those that ended the wait.
  bool Fired(int fd) const;

 private:
  TimePoint deadline_;
  std::vector<pollfd> watched_;
};

}  // namespace stripeline
