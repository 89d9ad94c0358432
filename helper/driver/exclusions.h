#pragma once

#include <set>
#include <string>
#include <utility>

#include "helper/driver/mishap.h"

namespace stripeline {

// The nodes and replicas that one job's later attempts do without.
class Exclusions {
 public:
  void Add(const Mishap& mishap) {
    if (mishap.error.code == ErrorCode::kSwitchedOff) {
      switched_off_.insert(mishap.node);
    } else if (mishap.block) {
      failed_replicas_.emplace(mishap.node, *mishap.block);
    } else {
      failed_nodes_.insert(mishap.node);
    }
  }

  bool HasFailed(const std::string& node, int64_t block_id) const {
    return failed_nodes_.contains(node) || failed_replicas_.contains({node, block_id});
  }
  size_t failures() const { return failed_nodes_.size() + failed_replicas_.size(); }

  // Such a node still serves what stock must not do.
  bool IsSwitchedOff(const std::string& node) const { return switched_off_.contains(node); }
  bool any_switched_off() const { return !switched_off_.empty(); }

 private:
  std::set<std::string> failed_nodes_;
  std::set<std::pair<std::string, int64_t>> failed_replicas_;
  std::set<std::string> switched_off_;
};

}  // namespace stripeline
