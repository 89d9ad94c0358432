#include <algorithm>
#include <random>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

// The seed comes from the task, which keeps the planner a pure function.
Result<Plan> PlanRandomChain(const RepairProblem& problem) {
  std::vector<Holder> order = problem.candidates;
  auto seed = static_cast<uint64_t>(problem.task.group.id);
  for (const Holder& holder : order) seed = 257 * seed + holder.index;
  std::shuffle(order.begin(), order.end(), std::mt19937_64(seed));
  SL_ASSIGN(const std::vector<Holder> path, FirstSufficient(std::move(order), problem.task));
  return PlanPath(problem.task, path);
}

}  // namespace stripeline
