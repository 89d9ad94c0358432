#pragma once

#include <vector>

#include "plan/planners/problem.h"

namespace stripeline {

// What each possible hop of a repair's partial sums takes from each limit, with the limits numbered
// for searches that try many hops.
class HopTable {
 public:
  struct Use {
    size_t limit;
    double seconds;
  };

  // Source i is `sources[i]`, and `sources.size()` stands for the targets.
  HopTable(const RepairProblem& problem, const std::vector<Holder>& sources);

  // Each limit of finite rate appears once.
  const std::vector<Use>& UsesOf(size_t from, size_t to) const {
    return uses_[from * (source_count_ + 1) + to];
  }
  const std::vector<Limit>& limits() const { return limits_; }

 private:
  size_t source_count_;
  std::vector<Limit> limits_;
  std::vector<std::vector<Use>> uses_;
};

}  // namespace stripeline
