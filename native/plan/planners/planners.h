// The repair schemes. Each takes a valid task, and is listed by name in repair.cc.
#pragma once

#include "plan/repair.h"

namespace stripeline {

// Partial sums pass from source to source, so that no link carries more than the lost blocks.
Result<Plan> PlanChain(const RepairTask& task, const Topology& topology);

// The first target gathers the sources, decodes, and forwards to the other targets.
Result<Plan> PlanConventional(const RepairTask& task, const Topology& topology);

// Partial-parallel repair: partial sums meet in a binomial tree.
Result<Plan> PlanPpr(const RepairTask& task, const Topology& topology);

}  // namespace stripeline
