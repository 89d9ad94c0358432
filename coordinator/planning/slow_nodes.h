#pragma once

#include <map>
#include <string>

#include "base/clock.h"

namespace stripeline::coordinator {

// The helpers that lately held a plan back, or have a slow disk. Not thread-safe.
class SlowNodes {
 public:
  void Add(const std::string& helper, TimePoint until) {
    until_[helper] = std::max(until_[helper], until);
  }
  void Expire(TimePoint now) {
    std::erase_if(until_, [now](const auto& entry) { return entry.second <= now; });
  }
  bool Contains(const std::string& helper) const { return until_.contains(helper); }
  size_t size() const { return until_.size(); }

 private:
  std::map<std::string, TimePoint> until_;
};

}  // namespace stripeline::coordinator
