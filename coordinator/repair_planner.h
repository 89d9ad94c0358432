#pragma once

#include <mutex>

#include "coordinator/cluster.h"

namespace stripeline::coordinator {

// Plans repairs with what no helper knows: who is alive, and who was a source last.
// Safe on any thread.
class RepairPlanner {
 public:
  explicit RepairPlanner(Cluster& cluster) : cluster_(cluster) {}

  // An empty scheme is "chain", and a slice of 0 bytes the default one.
  Result<wire::PlanRepairReply> Plan(const wire::PlanRepairRequest& request);

 private:
  Cluster& cluster_;
  std::mutex mutex_;  // One plan at a time, or a burst of requests would all get the same sources.
};

}  // namespace stripeline::coordinator
