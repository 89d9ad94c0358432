#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "base/metrics.h"
#include "wire/socket.h"

namespace stripeline::coordinator {

// Accepts connections for gRPC, which would take any number of them, and stop listening for good
// once descriptors ran out. A connection is a stranger until someone vouches for it. Strangers have
// a short time and room of their own, so that they never push out a helper.
class ConnectionGate {
 public:
  struct Limits {
    size_t strangers = 0;
    size_t known = 0;
    Millis stranger_patience{};

    // Those of limits.h, or what the process's descriptors allow.
    static Limits OfThisProcess();
  };

  // Takes over a descriptor whose first bytes have arrived.
  using HandOver = std::function<void(int descriptor)>;

  // With `tls`, plaintext is turned away.
  static Result<std::unique_ptr<ConnectionGate>> Open(const Address& listen, bool tls,
                                                      Limits limits, Metrics& metrics);
  ~ConnectionGate();

  uint16_t port() const { return listener_.port(); }

  Status Start(HandOver hand_over);
  // `hand_over` is not called once this returns.
  void Stop();

  // "host:port" as Vouch takes it: with no scope, and no IPv6 wrapper around an IPv4 address.
  static Address PeerNamed(std::string text);
  // Safe on any thread.
  void Vouch(const Address& peer);

 private:
  // It keeps a descriptor of its own, to hear of the connection's end and to bring that about.
  struct Connection {
    Socket socket;
    Address peer;
    TimePoint arrived;
    bool handed_over = false;
    bool known = false;
  };

  struct Pool {
    size_t size = 0;
    std::map<std::string, std::map<TimePoint, int>> descriptors_by_host;

    void Add(const Connection& connection);
    void Remove(const Connection& connection);
    const std::map<TimePoint, int>& MostCrowdedHost() const;
  };

  ConnectionGate(Listener listener, Fd events, std::shared_ptr<Waker> stop, bool tls, Limits limits,
                 Metrics& metrics);

  void Run();
  // Returns false if descriptors have run out.
  bool AcceptSome(int& allowance);
  void Admit(Socket socket);
  void HandleEvents();
  void Greet(Connection& connection);
  void DropLateStrangers();
  void Drop(int descriptor, const char* cause);
  void Forget(int descriptor);

  const Listener listener_;
  const Fd events_;  // An epoll set of the connections.
  const std::shared_ptr<Waker> stop_;
  const bool tls_;
  const Limits limits_;
  Metrics& metrics_;
  HandOver hand_over_;

  std::mutex mutex_;
  std::map<int, Connection> connections_;  // By descriptor.
  std::map<std::pair<std::string, uint16_t>, int> strangers_by_peer_;
  Pool strangers_;
  Pool known_;
  TimePoint last_arrival_;
  std::thread thread_;
};

}  // namespace stripeline::coordinator
