#pragma once

#include "helper/archive/encode_host.h"
#include "helper/archive/job_board.h"
#include "helper/peer/participant_service.h"

namespace stripeline {

// A helper's part in archival and upkeep, as a driver and as a node of others' plans. It has slots
// and threads of its own, so no repair waits for it, and it all but stops while one runs here.
class ArchiveService {
 public:
  struct Surroundings {
    const SessionHost& plans;  // That of repairs.
    const RepairHost& repairs;
    PeerServer& peer_server;
    PeerServer& client_server;
    const Directory& directory;
  };

  ArchiveService(size_t slots, const Surroundings& around);
  ~ArchiveService() { session_host_.stopping = true; }

  ParticipantService& participants() { return participants_; }
  JobBoard& jobs() { return jobs_; }
  // Takes a call of archive.proto. Never waits. Stop the servers before destroying this.
  Status Handle(ControlChannel channel, const std::string& message);

 private:
  wire::ReadReply Serve(const wire::EncodeCall& call, ClientStream& client);
  wire::ReadReply Drive(const wire::EncodeCall& call, EncodeRequest request, ClientStream& client);
  void Finish(wire::ReadReply reply, ClientStream client, TimePoint deadline) const;

  const Surroundings around_;
  Slots slots_;
  SessionHost session_host_;
  ParticipantService participants_;
  EncodeHost encode_host_;
  JobBoard jobs_;
  ThreadGroup drivers_;
};

}  // namespace stripeline
