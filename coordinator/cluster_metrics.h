#pragma once

#include "base/metrics.h"
#include "coordinator/cluster.h"

namespace stripeline::coordinator {

// Mirrors the cluster's state in Prometheus metrics. For one thread.
class ClusterMetrics {
 public:
  explicit ClusterMetrics(Metrics& metrics) : metrics_(metrics) {}

  void Publish(Census census, bool redis_connected);

 private:
  Metrics& metrics_;
  Census published_;  // Counters can only be added to, so each call adds the growth.
};

}  // namespace stripeline::coordinator
