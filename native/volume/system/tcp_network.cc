#include "volume/system/tcp_network.h"

#include "base/version.h"
#include "wire/connection_pool.h"
#include "wire/convert.h"
#include "wire/peer.pb.h"

namespace stripeline::volume {
namespace {

constexpr Millis kRosterLifetime{300};
constexpr Millis kRestWithoutCoordinator{3000};

}  // namespace

wire::volume::Greeting GreetingFrom(const std::string& rack) {
  wire::volume::Greeting greeting;
  greeting.set_protocol_version(kProtocolVersion);
  greeting.set_rack(rack);
  return greeting;
}

TcpNetwork::TcpNetwork(EventLoop& loop, TlsPtr tls, std::string rack, Directory directory,
                       Traffic& traffic)
    : loop_(loop),
      tls_(std::move(tls)),
      rack_(std::move(rack)),
      directory_(std::move(directory)),
      traffic_(traffic),
      asking_(loop.executor(), 1) {}

std::string TcpNetwork::AddressOf(const Member& member) {
  if (!directory_.address_of) return member.address();
  return directory_.address_of(member.name()).value_or(member.address());
}

Task<std::vector<Member>> TcpNetwork::Roster() {
  const Semaphore::Permit permit = co_await asking_.Acquire();
  if (!directory_.live_helpers || loop_.executor().Now() < roster_fresh_until_) co_return roster_;
  std::ignore = co_await loop_.RunBlocking([this] {
    roster_ = directory_.live_helpers();
    return Status();
  });
  roster_fresh_until_ =
      loop_.executor().Now() + (roster_.empty() ? kRestWithoutCoordinator : kRosterLifetime);
  co_return roster_;
}

std::shared_ptr<TcpNetwork::Peer> TcpNetwork::Reach(const Key& key) {
  if (const auto known = peers_.find(key); known != peers_.end()) return known->second;
  auto peer = peers_[key] = std::make_shared<Peer>(loop_.executor());
  loop_.executor().Spawn(Connect(key, peer));
  return peer;
}

Task<Status> TcpNetwork::Connect(Key key, std::shared_ptr<Peer> peer) {
  std::optional<Socket> socket;
  // Looking up a host's name may take seconds.
  const Status dialled = co_await loop_.RunBlocking([&]() -> Status {
    SL_ASSIGN(const Address address, Address::Parse(key.first));
    SL_ASSIGN(socket, Socket::Dial(address, tls_));
    return {};
  });
  if (!dialled.ok()) {
    Drop(key, dialled.error());
    co_return dialled;
  }
  peer->link = std::make_shared<Link>(loop_, *std::move(socket), kMaxMessageBytes);
  peer->link->Start({[this, &taker = *peer](Link& /*link*/, uint64_t call, ByteView message) {
                       return Take(taker, call, message);
                     },
                     [this, key](Link& /*link*/, const Error& cause) { Drop(key, cause); }});
  wire::DriverMessage first;
  first.set_volume_link(GreetingFrom(rack_).SerializeAsString());
  peer->link->Send(0, first);
  co_return Status();
}

void TcpNetwork::Drop(const Key& key, const Error& cause) {
  const std::shared_ptr<Peer> peer = peers_.extract(key).mapped();
  peer->greeted.Set(cause);
  for (const auto& [number, reply] : peer->calls) reply.Set(cause);
  // Only the other link has pings, so the one for bulk might never learn that its peer has died.
  Close({key.first, true}, cause);
}

void TcpNetwork::Close(const Key& key, const Error& cause) {
  const auto known = peers_.find(key);
  if (known != peers_.end() && known->second->link) known->second->link->Close(cause);
}

Status TcpNetwork::Take(Peer& peer, uint64_t call, ByteView message) const {
  const auto parse = [&](google::protobuf::MessageLite& into) {
    return into.ParseFromArray(message.data(), static_cast<int>(message.size()));
  };
  if (call == 0) {
    wire::volume::Greeting greeting;
    if (!parse(greeting)) return Malformed("a greeting");
    if (greeting.has_error()) return stripeline::Decode(greeting.error());
    if (greeting.protocol_version() != kProtocolVersion) return Malformed("another protocol");
    peer.crosses_racks = greeting.rack() != rack_;
    peer.greeted.Set({});
    return {};
  }
  Reply reply;
  if (!parse(reply)) return Malformed("a reply");
  if (const auto waiting = peer.calls.find(call); waiting != peer.calls.end()) {
    waiting->second.Set(std::move(reply));
  }
  return {};
}

Task<Result<Reply>> TcpNetwork::Call(Member to, Request request, TimePoint deadline) {
  const Key key(AddressOf(to), request.has_fetch() || request.has_sum() || request.has_read_log());
  const Error late = MakeError(ErrorCode::kTimedOut, "{} does not answer", key.first);
  const std::shared_ptr<Peer> peer = Reach(key);
  const bool greeted = co_await peer->greeted.Await(deadline);
  if (!greeted) co_return late;
  SL_CO_TRY(peer->greeted.value());
  if (!peer->link->is_open()) co_return MakeError(ErrorCode::kUnavailable, "{} hung up", key.first);

  const uint64_t call = ++last_call_;
  const Future<Result<Reply>> reply(loop_.executor());
  peer->calls.emplace(call, reply);
  traffic_.Count(request.has_ping(), peer->crosses_racks, peer->link->Send(call, request));
  request.Clear();
  const bool answered = co_await reply.Await(deadline);
  peer->calls.erase(call);
  if (!answered) co_return late;
  co_return std::move(reply.value());
}

void TcpNetwork::Abandon(const Member& to) {
  Close({AddressOf(to), false}, MakeError(ErrorCode::kUnavailable, "it has fallen silent"));
}

void TcpNetwork::CloseIdle() {
  for (const auto& [key, peer] : std::map(peers_)) {
    if (!peer->link) continue;
    const Link& link = *peer->link;
    const auto bulk = peers_.find({key.first, true});
    if (!link.is_open() || !peer->calls.empty() ||
        (bulk != peers_.end() && !bulk->second->calls.empty())) {
      continue;
    }
    if (link.socket().IsOutdated() ||
        loop_.executor().Now() > link.last_heard() + ConnectionPool::kIdleLifetime) {
      peer->link->Close(MakeError(ErrorCode::kUnavailable, "the link was idle"));
    }
  }
}

}  // namespace stripeline::volume
