#include "coordinator/cluster_metrics.h"

namespace stripeline::coordinator {
namespace {

constexpr Metrics::Series kHelpers{"stripeline_coordinator_helpers",
                                   "Registered helpers, by state."};
constexpr Metrics::Series kRunning{"stripeline_coordinator_running_repairs",
                                   "Repairs that live helpers are driving."};
constexpr Metrics::Series kHeld{"stripeline_coordinator_held_groups",
                                "Block groups whose survivors disagree."};
constexpr Metrics::Series kRefusedHeld{
    "stripeline_coordinator_refused_held_records_total",
    "Records of held groups that were malformed or found no room."};
constexpr Metrics::Series kRedis{"stripeline_coordinator_redis_connected",
                                 "1 while the state is being saved to Redis."};
constexpr Metrics::Series kBlocks{"stripeline_coordinator_blocks_total",
                                  "Blocks repaired or read by the whole cluster, by outcome."};

// "repairs.fell_back.timed_out" names the work, the outcome and the reason.
Metrics::Labels LabelsOf(std::string_view key) {
  Metrics::Labels labels;
  for (const char* label : {"work", "outcome"}) {
    const std::string_view word = key.substr(0, key.find('.'));
    labels[label] = word;
    key.remove_prefix(std::min(key.size(), word.size() + 1));
  }
  labels["reason"] = key;
  return labels;
}

}  // namespace

void ClusterMetrics::Publish(Census census, bool redis_connected) {
  metrics_.Set(kHelpers, census.alive_helpers, {{"state", "alive"}});
  metrics_.Set(kHelpers, census.dead_helpers, {{"state", "dead"}});
  metrics_.Set(kRunning, census.running_repairs);
  metrics_.Set(kHeld, census.held_groups);
  metrics_.Set(kRedis, redis_connected ? 1 : 0);
  metrics_.Count(kRefusedHeld, census.refused_held_records - published_.refused_held_records);
  for (const auto& [key, count] : census.counts) {
    metrics_.Count(kBlocks, count - published_.counts[key], LabelsOf(key));
  }
  published_ = std::move(census);
}

}  // namespace stripeline::coordinator
