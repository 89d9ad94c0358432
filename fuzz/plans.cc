#include "fuzz/plans.h"

#include <cmath>

#include "fuzz/parser.h"
#include "plan/cost.h"
#include "wire/convert.h"

namespace stripeline::fuzz {

void CheckValidPlan(const Plan& plan, const Topology& topology) {
  Require(Must(Decode(Encode(plan))) == plan, "a plan reads back");
  const double seconds = EstimateCost(plan, topology).seconds;
  Require(std::isfinite(seconds) && seconds >= 0, "a plan takes a finite time");
}

bool IsQuickToPlan(const Group& group) { return group.stripe.code().units() <= 16; }

void CheckPlanned(const Result<Plan>& plan, const Topology& topology) {
  if (Accepted(plan)) CheckValidPlan(*plan, topology);
}

void CheckRepair(std::string_view scheme, const RepairTask& task, const Topology& topology) {
  if (IsQuickToPlan(task.group)) CheckPlanned(PlanRepair(scheme, task, topology), topology);
}

}  // namespace stripeline::fuzz
