#pragma once

#include <string>

#include "helper/coordinator_link.h"
#include "helper/driver/job_control.h"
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

  // Waits for the repair's turn as far as the request's patience goes, and sets the job's pace.
  // kBusy if the turn did not come in time. Whoever made it, the plan stages exactly the task's
  // targets, from its resume offset on. The ledger may learn meanwhile that the group is held.
  Result<PlannedRepair> Plan(wire::PlanRepairRequest request, JobControl& control);

  // Passes on to the coordinator what a repair has shown of the cluster.
  void Report(const wire::News& news) { coordinator_.Report(news); }
  // For the end of a plan, which others may be waiting for.
  void ReportAtOnce(const wire::News& news) {
    Report(news);
    coordinator_.Nudge();
  }

 private:
  Result<PlannedRepair> AdoptReply(const wire::RepairTask& message,
                                   const wire::PlanRepairReply& reply);
  Result<PlannedRepair> PlanAlone(wire::PlanRepairRequest request);

  CoordinatorLink& coordinator_;
  const Identity& identity_;
  HeldLedger& ledger_;
  Metrics& metrics_;
};

}  // namespace stripeline
