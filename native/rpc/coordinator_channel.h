#pragma once

#include <memory>
#include <mutex>

#include "base/address.h"
#include "wire/coordinator.pb.h"
#include "wire/tls/tls.h"

namespace stripeline::rpc {

struct CoordinatorAddress {
  Address address;
  TlsPtr tls;
};

// Calls to the coordinator, behind a face that keeps gRPC out of other files. With TLS, it must
// have a helper's certificate that names its host. Safe on any thread.
//
// A refusal comes back as the coordinator's own Error. No answer is kTimedOut or kUnavailable.
class CoordinatorChannel {
 public:
  struct Patience {
    Millis timeout{};
    bool awaits_connection = false;  // Which is also what drives reconnection.
  };

  explicit CoordinatorChannel(CoordinatorAddress coordinator);
  ~CoordinatorChannel();

  Result<wire::HeartbeatReply> Call(const wire::HeartbeatRequest& request, Patience patience) const;
  Result<wire::PlanRepairReply> Call(const wire::PlanRepairRequest& request,
                                     Patience patience) const;
  Result<wire::StatusReply> Call(const wire::StatusRequest& request, Patience patience) const;
  Result<wire::HeldGroup> Call(const wire::ResolveGroupRequest& request, Patience patience) const;

  // After a call got no answer: the cause, if it lies in TLS. It may take a second.
  std::optional<Error> FindTlsFault() const;

 private:
  struct Connection;
  // A new one follows each change of the TLS files.
  std::shared_ptr<Connection> Connect() const;

  const CoordinatorAddress coordinator_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Connection> connection_;
};

}  // namespace stripeline::rpc
