#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/clock.h"

namespace stripeline {

// Nodes that lately kept a repair waiting, in vain or on a slow disk, so that the next repairs need
// not wait for them too. Safe on any thread.
class SilentNodes {
 public:
  static constexpr Millis kMemory{30000};

  void Add(const std::string& node) {
    const TimePoint now = Clock::now();
    const std::lock_guard lock(mutex_);
    std::erase_if(until_, [now](const auto& entry) { return entry.second < now; });
    until_[node] = now + kMemory;
  }

  bool Contains(const std::string& node) const {
    const std::lock_guard lock(mutex_);
    const auto entry = until_.find(node);
    return entry != until_.end() && Clock::now() <= entry->second;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, TimePoint> until_;
};

}  // namespace stripeline
