#include <numeric>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

Result<Plan> PlanChain(const RepairTask& task, const Topology& /*topology*/) {
  SL_ASSIGN(const std::vector<Holder> sources, PreferredSources(task));
  std::vector<size_t> receivers(sources.size());
  std::iota(receivers.begin(), receivers.end(), 1);
  return PlanPartialSums(task, OrderForPath(sources, task), receivers);
}

}  // namespace stripeline
