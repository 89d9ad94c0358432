#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "base/clock.h"
#include "wire/socket.h"

namespace stripeline {

// Outgoing connections between uses. A Connection has a `socket`, and whatever else lasts from one
// use to the next. Safe on any thread.
template <typename Connection>
class IdleConnections {
 public:
  IdleConnections(size_t limit, Millis lifetime) : limit_(limit), lifetime_(lifetime) {}

  // The newest one to `peer` that is still open and quiet. It closes all that are too old.
  std::optional<Connection> Take(const Address& peer) {
    CloseExpired();
    const std::string name = peer.ToString();
    while (std::optional<Connection> connection = TakeNewest(name)) {
      if (connection->socket.IsQuiet() && !connection->socket.IsOutdated()) return connection;
    }
    return std::nullopt;
  }

  // Only for one whose last use ended cleanly: any other could deliver late frames.
  void Give(Connection connection) {
    const std::lock_guard lock(mutex_);
    idle_.push_front({std::move(connection), Clock::now()});
    if (idle_.size() > limit_) idle_.pop_back();
  }

  void CloseExpired() {
    const std::lock_guard lock(mutex_);
    const TimePoint oldest = Clock::now() - lifetime_;
    while (!idle_.empty() && idle_.back().since < oldest) idle_.pop_back();
  }

 private:
  struct Idle {
    Connection connection;
    TimePoint since;
  };

  std::optional<Connection> TakeNewest(const std::string& peer) {
    const std::lock_guard lock(mutex_);
    const auto entry = std::ranges::find_if(
        idle_, [&peer](const Idle& each) { return each.connection.socket.peer() == peer; });
    if (entry == idle_.end()) return std::nullopt;
    std::optional<Connection> connection(std::move(entry->connection));
    idle_.erase(entry);
    return connection;
  }

  const size_t limit_;
  const Millis lifetime_;
  std::mutex mutex_;
  std::list<Idle> idle_;  // The newest first.
};

}  // namespace stripeline
