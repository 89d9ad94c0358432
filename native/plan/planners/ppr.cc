#include <algorithm>
#include <bit>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

Result<Plan> PlanPpr(const RepairProblem& problem) {
  const RepairTask& task = problem.task;
  const std::vector<Holder>& sources = problem.preferred;
  // Counting from 1, the odd multiples of 2^r send in round r, to the source 2^r further on.
  std::vector<size_t> receivers(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    receivers[i] = std::min(i + (size_t{1} << std::countr_zero(i + 1)), sources.size());
  }
  return PlanPartialSums(task, OrderForPath(sources, task), receivers);
}

}  // namespace stripeline
