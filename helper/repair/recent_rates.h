#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <string>

#include "base/clock.h"

namespace stripeline {

// The rates that this helper's last repairs reached, in bytes a second. Safe on any thread.
class RecentRates {
 public:
  static constexpr size_t kMaxEntries = 32;
  static constexpr Millis kMemory = std::chrono::minutes(10);

  // Only repairs of one `kind` are compared.
  void Add(const std::string& kind, double rate) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() == kMaxEntries) entries_.pop_front();
    entries_.push_back({kind, rate, Clock::now() + kMemory});
  }

  // 0 if there is none.
  double Slowest(const std::string& kind) const {
    const TimePoint now = Clock::now();
    const std::lock_guard lock(mutex_);
    double slowest = 0;
    for (const Entry& entry : entries_) {
      if (entry.kind != kind || entry.until < now) continue;
      slowest = slowest == 0 ? entry.rate : std::min(slowest, entry.rate);
    }
    return slowest;
  }

 private:
  struct Entry {
    std::string kind;
    double rate = 0;
    TimePoint until;
  };

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace stripeline
