#pragma once

#include "base/metrics.h"
#include "coordinator/cluster/cluster.h"

namespace stripeline::coordinator {

// Mirrors the cluster's state in Prometheus metrics. For one thread.
class ClusterMetrics {
 public:
  explicit ClusterMetrics(Metrics& metrics) : metrics_(metrics) {}

  // A standby has no census.
  void Publish(std::optional<Census> census, bool redis_connected, int64_t own_expiry_unix_ms);

 private:
  void CountGrowth(const Metrics::Series& counter, uint64_t total, uint64_t& highest,
                   const Metrics::Labels& labels);

  Metrics& metrics_;
  // Counters can only be added to, so each call adds the growth.
  Ledger::Counts published_counts_;
  uint64_t published_refusals_ = 0;
};

}  // namespace stripeline::coordinator
