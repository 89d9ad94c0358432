#pragma once

#include <list>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "wire/socket.h"

namespace stripeline {

// Outgoing connections between uses. Safe on any thread.
class ConnectionPool {
 public:
  static constexpr size_t kMaxIdle = 512;
  // Listeners keep an idle connection twice as long, so they never close one about to be used.
  static constexpr Millis kIdleLifetime{60000};

  explicit ConnectionPool(TlsPtr tls = nullptr) : tls_(std::move(tls)) {}
  const TlsPtr& tls() const { return tls_; }

  // An idle connection to "host:port" that is still open, or else a new one.
  Result<Socket> Take(const std::string& address);
  // Only for a connection whose last use ended cleanly: any other could deliver late frames.
  void Give(Socket socket);

  // How many connections were ever dialled.
  uint64_t dialled() const;

 private:
  struct Idle {
    Socket socket;
    TimePoint since;
  };

  std::optional<Socket> TakeIdle(const std::string& peer);

  const TlsPtr tls_;
  mutable std::mutex mutex_;
  std::list<Idle> idle_;  // The newest first.
  uint64_t dialled_ = 0;
};

}  // namespace stripeline
