#include "coordinator/cluster/cluster_metrics.h"

namespace stripeline::coordinator {
namespace {

constexpr Metrics::Series kHelpers{"stripeline_coordinator_helpers",
                                   "Registered helpers, by state."};
constexpr Metrics::Series kActive{"stripeline_coordinator_active", "1 unless it stands by."};
constexpr Metrics::Series kLeftToStock{"stripeline_coordinator_stock_helpers",
                                       "Live helpers whose repairs go to stock, by cause."};
constexpr Metrics::Series kExpiry{
    "stripeline_coordinator_certificate_expiry_timestamp_seconds",
    "When its own or a live helper's certificate first expires, or 0."};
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

void ClusterMetrics::Publish(std::optional<Census> census, bool redis_connected,
                             int64_t own_expiry_unix_ms) {
  metrics_.Set(kActive, census ? 1 : 0);
  const Census now = std::move(census).value_or(Census());
  metrics_.Set(kHelpers, now.alive_helpers, {{"state", "alive"}});
  metrics_.Set(kHelpers, now.dead_helpers, {{"state", "dead"}});
  metrics_.Set(kLeftToStock, now.switched_off_helpers, {{"cause", "switched_off"}});
  metrics_.Set(kLeftToStock, now.stock_helpers, {{"cause", "plugin"}});
  metrics_.Set(kLeftToStock, now.detached_helpers, {{"cause", "detached"}});
  const int64_t helpers_expiry = now.first_certificate_expiry_unix_ms;
  const int64_t expiry =
      helpers_expiry == 0 ? own_expiry_unix_ms : std::min(helpers_expiry, own_expiry_unix_ms);
  metrics_.Set(kExpiry, static_cast<double>(expiry) / 1000);
  metrics_.Set(kRunning, now.running_repairs);
  metrics_.Set(kHeld, now.held_groups);
  metrics_.Set(kRedis, redis_connected ? 1 : 0);
  CountGrowth(kRefusedHeld, now.refused_held_records, published_refusals_, {});
  for (const auto& [key, count] : now.counts) {
    CountGrowth(kBlocks, count, published_counts_[key], LabelsOf(key));
  }
}

void ClusterMetrics::CountGrowth(const Metrics::Series& counter, uint64_t total, uint64_t& highest,
                                 const Metrics::Labels& labels) {
  metrics_.Count(counter, static_cast<double>(total - std::min(total, highest)), labels);
  highest = std::max(highest, total);
}

}  // namespace stripeline::coordinator
