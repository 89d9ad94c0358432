#pragma once

#include <map>
#include <mutex>
#include <string>

#include "wire/local.pb.h"

namespace stripeline::qfs {

// The groups that failed a cross-check, and that stock must not recover. Safe on any thread.
class HeldNames {
 public:
  // Ten times what a helper keeps.
  static constexpr size_t kMaxNames = 100'000;

  void Apply(const wire::HeldGroupNames& change) {
    const std::lock_guard lock(mutex_);
    for (const std::string& name : change.released()) is_listed_.erase(name);
    for (const std::string& name : change.held()) Hold(name) = true;
  }

  // A withheld group is held until it is released or, if the helper does not list it, rebuilt.
  void Note(const std::string& name, wire::RepairResult::Outcome outcome) {
    const std::lock_guard lock(mutex_);
    if (outcome == wire::RepairResult::OUTCOME_WITHHELD) Hold(name);
    const auto found = is_listed_.find(name);
    if (outcome == wire::RepairResult::OUTCOME_REBUILT && found != is_listed_.end() &&
        !found->second) {
      is_listed_.erase(found);
    }
  }

  bool Contains(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    return is_listed_.contains(name);
  }

  bool empty() const {
    const std::lock_guard lock(mutex_);
    return is_listed_.empty();
  }

 private:
  bool& Hold(const std::string& name) {
    if (is_listed_.size() >= kMaxNames && !is_listed_.contains(name))
      is_listed_.erase(is_listed_.begin());
    return is_listed_[name];
  }

  mutable std::mutex mutex_;
  std::map<std::string, bool> is_listed_;
};

}  // namespace stripeline::qfs
