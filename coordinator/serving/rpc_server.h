#pragma once

#include <functional>
#include <memory>

#include "base/address.h"
#include "base/metrics.h"
#include "wire/coordinator.pb.h"
#include "wire/tls/tls.h"

namespace stripeline::coordinator {

// One function for each call of coordinator.proto. They run on many threads at once, and only for
// requests of our protocol version, from callers who may make them.
struct RpcHandlers {
  std::function<Result<wire::HeartbeatReply>(const wire::HeartbeatRequest&)> heartbeat;
  std::function<Result<wire::PlanRepairReply>(const wire::PlanRepairRequest&)> plan_repair;
  std::function<Result<wire::StatusReply>(const wire::StatusRequest&)> get_status;
  std::function<Result<wire::HeldGroup>(const wire::ResolveGroupRequest&)> resolve_group;
  std::function<Result<wire::ControlList>(const wire::ChangeControlsRequest&)> change_controls;
};

// Serves until destroyed, behind a face that keeps gRPC out of other files.
class RpcServer {
 public:
  static Result<std::unique_ptr<RpcServer>> Start(const Address& listen, const TlsPtr& tls,
                                                  RpcHandlers handlers, Metrics& metrics);
  ~RpcServer();

  // With the port that the kernel picked, if asked for port 0.
  const Address& address() const { return address_; }

 private:
  struct State;
  RpcServer(std::unique_ptr<State> state, Address address);

  std::unique_ptr<State> state_;
  Address address_;
};

}  // namespace stripeline::coordinator
