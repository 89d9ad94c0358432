// What must hold of any plan that passes validation, and of whatever a planner makes of a task.
#pragma once

#include "plan/repair.h"

namespace stripeline::fuzz {

// It survives the wire, and has a cost.
void CheckValidPlan(const Plan& plan, const Topology& topology);

// Planning wider codes takes too long to repeat thousands of times.
bool IsQuickToPlan(const Group& group);

// A planner refuses, or gives a plan for which CheckValidPlan holds.
void CheckPlanned(const Result<Plan>& plan, const Topology& topology);
void CheckRepair(std::string_view scheme, const RepairTask& task, const Topology& topology);

}  // namespace stripeline::fuzz
