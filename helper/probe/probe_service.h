#pragma once

#include "helper/peer/peer_server.h"
#include "helper/peer/session.h"

namespace stripeline {

// Measures links for the coordinator.
class ProbeService {
 public:
  ProbeService(const SessionHost& /*host*/, PeerServer& /*server*/) {}

  // Takes over a connection that began with `link_probe`. It does not wait.
  Status Handle(ControlChannel /*channel*/, const std::string& /*link_probe*/) {
    return MakeError(ErrorCode::kProtocol, "this helper takes no probes");
  }
};

}  // namespace stripeline
