#pragma once

#include "helper/peer/peer_server.h"
#include "helper/peer/session.h"
#include "helper/repair/repair_service.h"

namespace stripeline {

// Serves `stripeline put`, `get` and `repair`.
class ObjectService {
 public:
  // `plain_dir` is empty if the helper has no plain store.
  ObjectService(const std::string& /*plain_dir*/, const SessionHost& /*host*/,
                const DriverHost& /*driver*/, RepairService& /*repairs*/, PeerServer& /*server*/) {}

  // Takes over a connection that began with `object_call`. It does not wait.
  Status Handle(ControlChannel /*channel*/, const std::string& /*object_call*/) {
    return MakeError(ErrorCode::kProtocol, "this helper keeps no objects");
  }
};

}  // namespace stripeline
