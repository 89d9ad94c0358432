#pragma once

#include <atomic>
#include <string>

#include "wire/idle_connections.h"

namespace stripeline {

// Dials connections, and keeps them between uses. Safe on any thread.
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
  void Give(Socket socket) { idle_.Give({std::move(socket)}); }
  // Take does so too. Without either, connections stay for good, half closed by their peers.
  void CloseExpired() { idle_.CloseExpired(); }

  // How many connections were ever dialled.
  uint64_t dialled() const { return dialled_; }

 private:
  struct Connection {
    Socket socket;
  };

  const TlsPtr tls_;
  IdleConnections<Connection> idle_{kMaxIdle, kIdleLifetime};
  std::atomic<uint64_t> dialled_ = 0;
};

}  // namespace stripeline
