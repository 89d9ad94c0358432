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

// Accepts other helpers' connections, and watches them between uses, all on one thread.
class PeerServer {
 public:
  static constexpr size_t kMaxIdleConnections = 4096;

  // Takes over a connection, given its first message. It must not wait. An error is logged.
  using Handler = std::function<Status(ControlChannel, wire::DriverMessage)>;

  static Result<std::unique_ptr<PeerServer>> Listen(const Address& address, Millis stall_timeout,
                                                    Metrics& metrics);
  ~PeerServer() { Stop(); }

  Status Start(Handler handler);
  // No handler runs once this returns.
  void Stop();

  // Takes back a connection whose use ended cleanly. Safe on any thread.
  void Park(Socket socket);

  uint16_t port() const { return listener_.port(); }

 private:
  struct Idle {
    ControlChannel channel;
    TimePoint deadline;
  };

  PeerServer(Listener listener, Fd epoll, std::shared_ptr<Waker> waker, Millis stall_timeout,
             Metrics& metrics);

  void Serve();
  void AcceptWaiting();
  void Watch(Socket socket);
  void Read(int fd);
  void CloseExpired();
  void Refuse(const Error& error);

  const Listener listener_;
  const Fd epoll_;
  const std::shared_ptr<Waker> waker_;
  const Millis stall_timeout_;
  Metrics& metrics_;
  Handler handler_;
  std::map<int, Idle> idle_;  // By descriptor.
  TimePoint next_warning_;

  std::mutex mutex_;
  std::vector<Socket> parked_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace stripeline
