#pragma once

#include <memory>
#include <mutex>

#include <atomic>
#include "base/address.h"
#include "wire/coordinator.pb.h"
#include "wire/tls/tls.h"

namespace stripeline::rpc {

struct CoordinatorAddress {
  std::vector<Address> addresses;  // Of the coordinator and its standbys. Not empty.
  TlsPtr tls;
};

// Calls to the coordinator, behind a face that keeps gRPC out of other files. With TLS, it must
// have a helper's certificate that names its host. Safe on any thread.
//
// A refusal comes back as the coordinator's own Error. No answer is kTimedOut or kUnavailable.
// Calls go to whichever answered last. All but those for plans then try the others, which share
// the timeout.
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

  Result<wire::ControlList> Call(const wire::ChangeControlsRequest& request,
                                 Patience patience) const;

  // Whether the first coordinator answers that it is a standby.
  bool StandsBy(Millis timeout) const;

  // After a call got no answer: the cause, if it lies in TLS. It may take a second.
  std::optional<Error> FindTlsFault() const;

 private:
  struct Connection;
  template <typename Method, typename Request>
  auto CallActive(Method method, const Request& request, Patience patience) const;
  // Before a change, which one that has lost its lease would accept and then throw away.
  void FindActive(Patience patience) const;
  // A new one follows each change of the TLS files.
  std::shared_ptr<Connection> Connect(size_t place) const;

  const CoordinatorAddress coordinator_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<Connection>> connections_;  // In the order of the addresses.
  mutable std::atomic<size_t> active_ = 0;
  mutable std::atomic<TimePoint> next_search_{TimePoint()};
};

}  // namespace stripeline::rpc
