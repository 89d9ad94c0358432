// Plans that give a range of one block to whoever runs them.
#pragma once

#include "plan/repair.h"

namespace stripeline {

// The range is the task's, from `resume_offset` to `end_offset`, and lies within its one target,
// whose node is the one that runs the plan. If a survivor has that block, it alone is read.
// Otherwise the plan is a rack-aware chain, as PlanRepair gives it, but with a kOrderedStream in
// place of the staged block. A chain has the fewest streams, and a short range soon crosses it.
Result<Plan> PlanRead(const RepairTask& task, const Topology& topology);

}  // namespace stripeline
