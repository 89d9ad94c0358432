#pragma once

#include "base/thread_group.h"
#include "helper/peer/peer_server.h"
#include "helper/peer/session.h"

namespace stripeline {

// Serves the first message of each connection: a session for `prepare`, a stream for `pull`.
class ParticipantService {
 public:
  // Plans that may be here without a slot, beyond those that have one. Each costs a thread.
  static constexpr size_t kMaxUnadmittedSessions = 1024;

  ParticipantService(SessionHost& host, PeerServer& server)
      : host_(host), server_(server), sessions_(host.slots.count() + kMaxUnadmittedSessions) {}
  // Ends every session. Stop the server first.
  ~ParticipantService() { host_.stopping = true; }

  Status Handle(ControlChannel channel, wire::DriverMessage first);

 private:
  SessionHost& host_;
  PeerServer& server_;
  ThreadGroup sessions_;
};

}  // namespace stripeline
