#pragma once

#include <mutex>

#include "base/metrics.h"
#include "coordinator/cluster/cluster.h"
#include "coordinator/links/links.h"
#include "coordinator/planning/slow_nodes.h"
#include "plan/scheduler.h"

namespace stripeline::coordinator {

// Plans repairs with what no helper knows: who is alive or slow, how fast the links are, and what
// they carry already. Safe on any thread.
class RepairPlanner {
 public:
  // `rack_cap` is as the Scheduler takes it.
  RepairPlanner(Cluster& cluster, const Links& links, Metrics& metrics,
                double rack_cap = kUnlimited)
      : cluster_(cluster), links_(links), metrics_(metrics), scheduler_(rack_cap) {}

  // An empty scheme is "auto", and a slice of 0 bytes the default one.
  Result<wire::PlanRepairReply> Plan(const wire::PlanRepairRequest& request);

  // Takes in the progress of a helper's repairs, and whom it found slow.
  void Hear(const wire::HeartbeatRequest& heartbeat);
  void SetRackCap(double rack_cap);
  double rack_cap();
  // Applies the passing of time.
  void Sweep(TimePoint now);

 private:
  Result<Scheduler::Turn> Schedule(const wire::PlanRepairRequest& request, RepairTask task,
                                   bool held, NodeViews& nodes);
  // If the spare would be on a slow disk and the links have room, makes it a target of `task`, to
  // be checked by its stored checksums.
  std::optional<Holder> TakeSpareToLeaveUnread(const NodeViews& nodes, const Topology& topology,
                                               RepairTask& task) const;
  // Sets the rate of slow disks, and makes them last resorts if the other survivors suffice.
  void WeighSlowDisks(const NodeViews& nodes, RepairTask& task, Topology& topology) const;
  bool DisksAreBusy(const RepairTask& task, const Topology& topology) const;

  Cluster& cluster_;
  const Links& links_;
  Metrics& metrics_;
  std::mutex mutex_;  // One plan at a time, or a burst of requests would all get the same sources.
  Scheduler scheduler_;
  SlowNodes stragglers_;
  SlowNodes slow_disks_;
};

}  // namespace stripeline::coordinator
