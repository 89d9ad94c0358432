#pragma once

#include "helper/peer/participant_service.h"
#include "helper/read/read_service.h"

namespace stripeline {

// A helper's part in clients' reads, as their driver and as a source. They have slots, threads
// and connections of their own and no cap, so they neither wait for repairs nor crowd them out.
class ReadParts {
 public:
  struct Surroundings {
    const SessionHost& plans;  // That of repairs.
    PeerServer& peer_server;
    PeerServer& client_server;
    const Identity& identity;
    const Directory& directory;
    HeldLedger& ledger;
    Tallies& tallies;
  };

  ReadParts(const ReadSettings& settings, uint32_t slice_bytes, const Surroundings& around);

  ParticipantService& participants() { return participants_; }
  ReadService& service() { return service_; }
  const ConnectionPool& pool() const { return pool_; }
  void CloseExpiredConnections() { pool_.CloseExpired(); }

 private:
  BandwidthCap no_cap_{0};
  ConnectionPool pool_;
  const Engine engine_;
  Slots slots_;
  SessionHost session_host_;
  ParticipantService participants_;
  ReadHost read_host_;
  ReadService service_;
};

}  // namespace stripeline
