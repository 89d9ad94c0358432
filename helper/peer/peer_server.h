#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/metrics.h"
#include "wire/control_channel.h"
#include "wire/peer.pb.h"

namespace stripeline {

// Accepts one port's connections, and watches them between uses, all on one thread. Those that
// have yet to make a request have room of their own, so a flood does not push out a peer.
class PeerServer {
 public:
  // Beyond either, the oldest of the host that has the most gives way.
  static constexpr size_t kMaxNewConnections = 512;
  static constexpr size_t kMaxIdleConnections = 4096;
  // For first messages that have partly arrived. The largest gives way.
  static constexpr size_t kMaxBufferedBytes = 64 * kMiB;

  struct Rules {
    TlsPtr tls;
    TlsDemand demand;
    Millis stall_timeout{};
    Millis first_request_timeout{};
    size_t max_message_bytes = 0;       // For helpers and admins; others get no more than clients.
    Clock::duration accept_interval{};  // On average, which bounds the work of handshakes.

    static Rules ForPeers(TlsPtr tls, Millis stall_timeout);
    static Rules ForClients(TlsPtr tls, Millis stall_timeout);
  };

  // Takes over a connection, given its first message. It must not wait. An error is logged.
  using Handler = std::function<Status(ControlChannel, wire::DriverMessage)>;

  static Result<std::unique_ptr<PeerServer>> Listen(const Address& address, Rules rules,
                                                    Metrics& metrics);
  ~PeerServer() { Stop(); }

  // `on_sweep` is called about once a second, and must not wait.
  Status Start(Handler handler, std::function<void()> on_sweep = nullptr);
  // Neither runs once this returns.
  void Stop();

  // Takes back a connection whose use ended cleanly. Safe on any thread.
  void Park(Socket socket);

  uint16_t port() const { return listener_.port(); }

 private:
  struct Idle {
    ControlChannel channel;
    TimePoint deadline;
    bool used = false;
    bool vetted = false;
  };

  PeerServer(Listener listener, Fd epoll, std::shared_ptr<Waker> waker, Rules rules,
             Metrics& metrics);

  void Serve();
  void WatchParked();
  void AcceptWaiting();
  void PauseAccepting(TimePoint until);
  // `socket` is in the epoll set already.
  void Watch(Socket socket, bool used);
  ControlChannel Remove(int fd);
  void Read(int fd);
  Result<bool> Receive(Idle& idle, wire::DriverMessage& message);
  void CloseOneOfMostCrowdedHost(bool used);
  void CloseLargest();
  void CloseExpired();
  void Refuse(const Error& error, const std::string& peer = "",
              const std::optional<Principal>& principal = std::nullopt);

  const Listener listener_;
  const Fd epoll_;
  const std::shared_ptr<Waker> waker_;
  const Rules rules_;
  Metrics& metrics_;
  Handler handler_;
  std::function<void()> on_sweep_;
  std::map<int, Idle> idle_;  // By descriptor.
  size_t new_connections_ = 0;
  size_t buffered_bytes_ = 0;
  TimePoint accepts_paid_until_;
  std::optional<TimePoint> paused_until_;
  TimePoint next_warning_;

  std::mutex mutex_;
  std::vector<Socket> parked_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace stripeline
