#pragma once

#include "base/thread_group.h"
#include "helper/peer/peer_server.h"
#include "helper/read/read_job.h"
#include "helper/tallies.h"

namespace stripeline {

// Serves the calls of read.proto.
class ReadService {
 public:
  ReadService(ReadHost& host, PeerServer& server, const Identity& identity,
              const Directory& directory, Tallies& tallies)
      : host_(host),
        server_(server),
        identity_(identity),
        directory_(directory),
        tallies_(tallies),
        drivers_(host.settings.slots) {}

  // Never waits. Stop the server before destroying this.
  Status Handle(ControlChannel channel, const wire::DriverMessage& first);

 private:
  void Serve(const wire::ReadCall& call, ClientStream client);
  void Refuse(const Error& error, ClientStream client);
  void Finish(const wire::ReadReply& reply, ClientStream client, TimePoint deadline);
  void Count(const wire::ReadReply& reply, const ReadJob& job, const wire::ReadCall& call);

  ReadHost& host_;
  PeerServer& server_;
  const Identity& identity_;
  const Directory& directory_;
  Tallies& tallies_;
  std::atomic<TimePoint> next_warning_;
  ThreadGroup drivers_;
};

}  // namespace stripeline
