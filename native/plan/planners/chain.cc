#include <algorithm>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

// The head of a chain receives nothing, so that place goes to the node that it spares the most.
Result<Plan> PlanChain(const RepairProblem& problem) {
  const RepairTask& task = problem.task;
  if (problem.backlog.empty()) return PlanPath(task, OrderForPath(problem.preferred, task));

  std::vector<Holder> order = problem.Interchangeable();
  const double displaced = problem.WaitAt(problem.preferred.back().node);
  const auto head = LeastByKey(order, [&](const Holder& holder) {
    return std::max(0.0, problem.WaitAt(holder.node) - displaced) -
           problem.Wait(Limit::Kind::kLinkIn, holder.node);
  });
  std::rotate(order.begin(), head, head + 1);
  SL_ASSIGN(const std::vector<Holder> sources, FirstSufficient(std::move(order), task));
  return PlanPath(task, OrderForPath(sources, task));
}

}  // namespace stripeline
