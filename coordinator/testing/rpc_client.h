#pragma once

#include <memory>

#include "base/address.h"
#include "wire/coordinator.pb.h"

namespace stripeline::coordinator {

// Sends requests just as they are. A failure is kUnavailable, and reads "gRPC <number>: message".
class RpcClient {
 public:
  explicit RpcClient(const Address& coordinator);
  ~RpcClient();

  Result<wire::HeartbeatReply> Send(const wire::HeartbeatRequest& request) const;
  Result<wire::PlanRepairReply> Send(const wire::PlanRepairRequest& request) const;
  Result<wire::StatusReply> Send(const wire::StatusRequest& request) const;
  Result<wire::HeldGroup> Send(const wire::ResolveGroupRequest& request) const;

  // Each fails the test if the coordinator does not answer.
  wire::StatusReply FetchStatus() const;
  uint64_t PipelinedRepairs() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stripeline::coordinator
