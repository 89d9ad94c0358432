#include "coordinator/coordinator.h"

#include "base/log.h"
#include "base/version.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kHousekeepingPause(250);
// How long to wait for the stored state before serving without it.
constexpr Millis kPrivateRedisPatience(10'000);
constexpr Millis kExternalRedisPatience(3000);

}  // namespace

Result<std::unique_ptr<Coordinator>> Coordinator::Start(const Settings& settings) {
  std::unique_ptr<Coordinator> coordinator(new Coordinator(settings));
  Coordinator& self = *coordinator;
  if (settings.metrics_listen) {
    SL_TRY(self.metrics_.Serve(*settings.metrics_listen));
    Log(LogLevel::kInfo, "metrics are at http://{}/metrics", settings.metrics_listen->ToString());
  }
  SL_TRY(self.StartStorage(settings));
  self.links_.Start();
  self.housekeeping_.emplace(kHousekeepingPause, [&self] { self.KeepHouse(); });
  SL_ASSIGN(self.server_,
            RpcServer::Start(settings.listen, settings.tls, self.Handlers(), self.metrics_));
  Log(LogLevel::kInfo, "listening on {}", self.address().ToString());
  return coordinator;
}

Coordinator::Coordinator(const Settings& settings)
    : cluster_(settings.helper_timeout),
      links_(settings.links, cluster_, metrics_),
      planner_(cluster_, links_, metrics_, settings.rack_cap) {}

Status Coordinator::StartStorage(const Settings& settings) {
  if (!settings.redis) {
    SL_ASSIGN(private_redis_,
              PrivateRedis::Start(settings.redis_server, settings.state_dir, metrics_));
  }
  write_behind_ = std::make_unique<WriteBehind>(
      settings.redis ? *settings.redis : private_redis_->endpoint(), cluster_, metrics_);
  return write_behind_->AwaitFirstContact(settings.redis ? kExternalRedisPatience
                                                         : kPrivateRedisPatience);
}

RpcHandlers Coordinator::Handlers() {
  return {
      .heartbeat = [this](const auto& request) { return Hear(request); },
      .plan_repair = [this](const auto& request) { return planner_.Plan(request); },
      .get_status =
          [this](const auto& request) {
            wire::StatusReply reply = cluster_.Describe();
            reply.set_redis_connected(write_behind_->connected());
            reply.set_version(std::string(ProductVersion()));
            if (request.with_links()) *reply.mutable_links() = links_.Describe();
            recovery_.Describe(request, reply);
            return reply;
          },
      .resolve_group = [this](const auto& request) { return cluster_.ResolveGroup(request); },
  };
}

Result<wire::HeartbeatReply> Coordinator::Hear(const wire::HeartbeatRequest& heartbeat) {
  SL_ASSIGN(wire::HeartbeatReply reply, cluster_.Heartbeat(heartbeat));
  planner_.Hear(heartbeat);
  links_.Hear(heartbeat);
  recovery_.Hear(heartbeat, reply);
  return reply;
}

void Coordinator::KeepHouse() {
  cluster_.Sweep(Clock::now());
  planner_.Sweep(Clock::now());
  cluster_metrics_.Publish(cluster_.TakeCensus(), write_behind_->connected());
}

}  // namespace stripeline::coordinator
