#pragma once

#include "volume/host.h"
#include "volume/system/link.h"

namespace stripeline::volume {

// The bytes of frames sent to other helpers.
struct Traffic {
  uint64_t within_rack = 0;
  uint64_t between_racks = 0;
  uint64_t pings = 0;  // They go with time, and not with work.

  void Count(bool is_ping, bool crosses, size_t bytes) {
    (is_ping ? pings : crosses ? between_racks : within_rack) += bytes;
  }
};

wire::volume::Greeting GreetingFrom(const std::string& rack);

// Calls other helpers. It keeps two links to each, so that no write waits behind bulk data.
class TcpNetwork final : public Network {
 public:
  // Both may be null.
  struct Directory {
    std::function<std::optional<std::string>(const std::string& name)> address_of;
    std::function<std::vector<Member>()> live_helpers;  // It blocks.
  };

  TcpNetwork(EventLoop& loop, TlsPtr tls, std::string rack, Directory directory, Traffic& traffic);

  Task<Result<Reply>> Call(Member to, Request request, TimePoint deadline) override;
  void Abandon(const Member& to) override;
  std::string AddressOf(const Member& member) override;
  Task<std::vector<Member>> Roster() override;

  void CloseIdle();

 private:
  struct Peer {
    explicit Peer(Executor& executor) : greeted(executor) {}

    std::shared_ptr<Link> link;  // Null while it is being dialled.
    Future<Status> greeted;
    bool crosses_racks = false;
    std::map<uint64_t, Future<Result<Reply>>> calls;
  };
  using Key = std::pair<std::string, bool>;  // An address, and whether the link is for bulk.

  std::shared_ptr<Peer> Reach(const Key& key);
  Task<Status> Connect(Key key, std::shared_ptr<Peer> peer);
  void Drop(const Key& key, const Error& cause);
  void Close(const Key& key, const Error& cause);
  Status Take(Peer& peer, uint64_t call, ByteView message) const;

  EventLoop& loop_;
  const TlsPtr tls_;
  const std::string rack_;
  const Directory directory_;
  Traffic& traffic_;
  std::map<Key, std::shared_ptr<Peer>> peers_;
  uint64_t last_call_ = 0;

  Semaphore asking_;  // The coordinator.
  std::vector<Member> roster_;
  TimePoint roster_fresh_until_;
};

}  // namespace stripeline::volume
