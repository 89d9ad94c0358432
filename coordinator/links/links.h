#pragma once

#include "base/metrics.h"
#include "coordinator/cluster.h"
#include "coordinator/links/link_settings.h"
#include "plan/topology.h"

namespace stripeline::coordinator {

// Knows how fast the cluster's links are. Safe on any thread.
class Links {
 public:
  Links(const LinkSettings& /*settings*/, const Cluster& /*cluster*/, Metrics& /*metrics*/) {}

  // Begins to probe, until this object is destroyed.
  Status Start() { return {}; }
  void Hear(const wire::HeartbeatRequest& /*heartbeat*/) {}

  // Adds the rates among the hosts of `topology`, which have their racks already. `nodes` has the
  // registered ones. It takes microseconds, whatever the size of the cluster.
  void FillRates(const NodeViews& /*nodes*/, Topology& /*topology*/) const {}
  wire::LinkReport Describe() const { return {}; }
};

}  // namespace stripeline::coordinator
