#pragma once

#include "coordinator/cluster/cluster.h"
#include "coordinator/cluster/history.h"
#include "coordinator/cluster/recovery_watch.h"
#include "coordinator/links/links.h"
#include "coordinator/planning/repair_planner.h"
#include "coordinator/settings.h"

namespace stripeline::coordinator {

// All that the active coordinator knows and does. One that steps down throws it away, so nothing
// stale outlasts another's term. Safe on any thread.
class Office {
 public:
  Office(const Settings& settings, Metrics& metrics);

  Result<wire::HeartbeatReply> Hear(const wire::HeartbeatRequest& heartbeat);
  Result<wire::PlanRepairReply> Plan(const wire::PlanRepairRequest& request) {
    return planner_.Plan(request);
  }
  wire::StatusReply Describe(const wire::StatusRequest& request);
  Result<wire::ControlList> ChangeControls(const wire::ControlList& change);
  // Applies the passing of time.
  void KeepHouse();

  Cluster& cluster() { return cluster_; }

 private:
  void ApplyRackCap();

  const double set_rack_cap_;
  Cluster cluster_;
  Links links_;
  RecoveryWatch recovery_{cluster_};
  RepairPlanner planner_;
  History history_;
};

}  // namespace stripeline::coordinator
