#pragma once

#include <string>

#include "helper/coordinator_link.h"
#include "helper/engine/engine.h"
#include "helper/identity.h"
#include "plan/repair.h"

namespace stripeline {

struct PlannedRepair {
  Plan plan;
  Addresses addresses;
  Indices sources;  // The survivors that the result is computed from.
  bool by_coordinator = false;
};

// Gets a plan from the coordinator, or else makes one with the same planners. Safe on any thread.
class RepairPlanner {
 public:
  RepairPlanner(CoordinatorLink& coordinator, const Identity& identity, HeldLedger& ledger,
                Metrics& metrics)
      : coordinator_(coordinator), identity_(identity), ledger_(ledger), metrics_(metrics) {}

  // The plan stages exactly the task's targets, whole, whoever made it. As a side effect the ledger
  // may learn that the group is held.
  Result<PlannedRepair> Plan(const wire::PlanRepairRequest& request);

 private:
  Result<PlannedRepair> AskCoordinator(const wire::PlanRepairRequest& request);
  Result<PlannedRepair> PlanAlone(wire::PlanRepairRequest request);

  CoordinatorLink& coordinator_;
  const Identity& identity_;
  HeldLedger& ledger_;
  Metrics& metrics_;
};

}  // namespace stripeline
