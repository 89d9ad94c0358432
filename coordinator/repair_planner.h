#pragma once

#include <mutex>

#include "coordinator/cluster.h"
#include "coordinator/links/links.h"

namespace stripeline::coordinator {

// Plans repairs with what no helper knows: who is alive, and who was a source last.
// Safe on any thread.
class RepairPlanner {
 public:
  RepairPlanner(Cluster& cluster, const Links& links) : cluster_(cluster), links_(links) {}

  // An empty scheme is "auto", and a slice of 0 bytes the default one.
  Result<wire::PlanRepairReply> Plan(const wire::PlanRepairRequest& request);

 private:
  Cluster& cluster_;
  const Links& links_;
  std::mutex mutex_;  // One plan at a time, or a burst of requests would all get the same sources.
};

}  // namespace stripeline::coordinator
