#pragma once

#include "volume/disk/write_log.h"
#include "volume/group/peers.h"

namespace stripeline::volume {

// What the groups of one node share.
struct Context {
  Context(Host& surroundings, Peers::Handler local)
      : host(surroundings),
        log(host),
        peers(host, std::move(local)),
        leading(host.executor, 4),
        staging(host.executor, 4),
        sweeping(host.executor, 4) {}

  // Whether new writes must wait for commits to make room here.
  bool IsCrowded() const { return log.fullness() >= 1 || log_pieces >= kMaxLogPieces; }

  Host& host;
  WriteLog log;
  Peers peers;
  size_t log_pieces = 0;
  // They bound memory. Whoever holds one waits only for calls that need none of the same.
  Semaphore leading;
  Semaphore staging;
  Semaphore sweeping;
};

}  // namespace stripeline::volume
