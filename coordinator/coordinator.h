#pragma once

#include <memory>
#include <optional>

#include "base/daemon.h"
#include "base/metrics.h"
#include "coordinator/cluster/cluster_metrics.h"
#include "coordinator/page/page_server.h"
#include "coordinator/redis/private_redis.h"
#include "coordinator/redis/write_behind.h"
#include "coordinator/seat.h"
#include "coordinator/serving/rpc_server.h"
#include "coordinator/settings.h"
#include "coordinator/ticker.h"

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
  void StartPage(const Address& address, const TlsPtr& tls);
  RpcHandlers Handlers();
  Result<wire::HeartbeatReply> Hear(const wire::HeartbeatRequest& heartbeat);
  Result<wire::StatusReply> Describe(const wire::StatusRequest& request) const;
  void KeepHouse();

  // Parts stop from the bottom up: calls end, then the last changes are saved, then Redis stops.
  const std::string name_;
  const TlsPtr tls_;
  Metrics metrics_;
  Seat seat_;
  ClusterMetrics cluster_metrics_{metrics_};
  std::unique_ptr<PrivateRedis> private_redis_;
  std::unique_ptr<WriteBehind> write_behind_;
  std::optional<Ticker> housekeeping_;
  std::unique_ptr<PageServer> page_;
  std::unique_ptr<RpcServer> server_;
};

}  // namespace stripeline::coordinator
