#pragma once

#include <map>

#include "volume/host.h"

namespace stripeline::volume {

// Calls other nodes, and knows which of them answer. What it believes affects only who takes part
// in an epoch, never what is safe.
class Peers {
 public:
  using Handler = std::function<Task<Result<Reply>>(Request)>;

  // `local` takes this node's calls to itself.
  Peers(Host& host, Handler local) : host_(host), local_(std::move(local)) {}

  Task<Result<Reply>> Call(Member to, Request request, Millis patience = kCallPatience);
  // Who answers at a helper's address now.
  Task<Result<Member>> Identify(Member helper);

  // Keeps pinging it, for as long as this is called each tick.
  void Watch(const Member& member);
  void Tick();
  Reply AnswerPing(const Request::Ping& ping);

  bool IsAlive(const Member& member) const;
  // Whether nobody answers at its address.
  bool IsSilent(const Member& member) const;
  // Whether it has been silent for too long, or its helper has come back with another disk.
  bool IsGone(const Member& member) const;
  bool IsFull(const Member& member) const;
  void SetFull(bool full) { full_ = full; }

 private:
  struct Peer {
    Member member;
    TimePoint watched;
    TimePoint next_ping;
    std::optional<TimePoint> silent_since;
    bool pinging = false;
    bool superseded = false;
    bool full = false;
  };

  const Peer* Find(const Member& member) const;
  Request PingRequest() const;
  Task<Status> Ping(Peer& peer);

  Host& host_;
  const Handler local_;
  std::map<uint64_t, Peer> peers_;
  bool full_ = false;
};

}  // namespace stripeline::volume
