#pragma once

#include <memory>
#include <optional>

#include "base/daemon.h"
#include "coordinator/cluster_metrics.h"
#include "coordinator/links/links.h"
#include "coordinator/private_redis.h"
#include "coordinator/recovery_watch.h"
#include "coordinator/repair_planner.h"
#include "coordinator/rpc_server.h"
#include "coordinator/settings.h"
#include "coordinator/write_behind.h"

namespace stripeline::coordinator {

// Joins the coordinator's parts.
class Coordinator : public Service {
 public:
  // Starts even if Redis does not answer, but not if it holds a newer coordinator's state.
  static Result<std::unique_ptr<Coordinator>> Start(const Settings& settings);

  const Address& address() const { return server_->address(); }
  const Metrics& metrics() const { return metrics_; }

 private:
  explicit Coordinator(const Settings& settings);

  Status StartStorage(const Settings& settings);
  RpcHandlers Handlers();
  Result<wire::HeartbeatReply> Hear(const wire::HeartbeatRequest& heartbeat);
  void KeepHouse();

  // Parts stop from the bottom up: calls end, then the last changes are saved, then Redis stops.
  Metrics metrics_;
  Cluster cluster_;
  Links links_;
  RecoveryWatch recovery_{cluster_};
  RepairPlanner planner_;
  ClusterMetrics cluster_metrics_{metrics_};
  std::unique_ptr<PrivateRedis> private_redis_;
  std::unique_ptr<WriteBehind> write_behind_;
  std::optional<Ticker> housekeeping_;
  std::unique_ptr<RpcServer> server_;
};

}  // namespace stripeline::coordinator
