#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

Result<Plan> PlanChain(const RepairTask& task, const Topology& /*topology*/) {
  SL_ASSIGN(const std::vector<Holder> sources, PreferredSources(task));
  return PlanPath(task, OrderForPath(sources, task));
}

}  // namespace stripeline
