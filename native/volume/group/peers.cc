#include "volume/group/peers.h"

namespace stripeline::volume {
namespace {

constexpr Millis kForgetAfter{60'000};

}  // namespace

Task<Result<Reply>> Peers::Call(Member to, Request request, Millis patience) {
  if (to.node() == host_.self.node()) co_return co_await local_(std::move(request));
  Result<Reply> reply = co_await host_.network.Call(to, std::move(request), host_.Now() + patience);
  if (reply.ok()) co_return Unwrap(*std::move(reply));
  if (const auto known = peers_.find(to.node()); known != peers_.end()) {
    Peer& peer = known->second;
    if (!peer.silent_since) peer.silent_since = peer.next_ping = host_.Now();
  }
  co_return reply.error().Within(to.name());
}

Request Peers::PingRequest() const {
  Request request;
  request.mutable_ping()->set_node(host_.self.node());
  request.mutable_ping()->set_full(full_);
  return request;
}

Task<Result<Member>> Peers::Identify(Member helper) {
  SL_CO_ASSIGN(const Reply reply, co_await Call(helper, PingRequest(), host_.settings.silence));
  if (reply.full()) co_return MakeError(ErrorCode::kDisk, "the disk of {} is full", helper.name());
  helper.set_node(reply.self().node());
  co_return helper;
}

void Peers::Watch(const Member& member) {
  if (member.node() == host_.self.node()) return;
  const auto [place, is_new] = peers_.try_emplace(member.node());
  if (is_new) place->second.member = member;
  place->second.watched = host_.Now();
}

void Peers::Tick() {
  const TimePoint now = host_.Now();
  std::erase_if(peers_, [&](const auto& each) {
    return !each.second.pinging && now > each.second.watched + kForgetAfter;
  });
  for (auto& [node, peer] : peers_) {
    if (!peer.pinging && now >= peer.next_ping) host_.executor.Spawn(Ping(peer));
  }
}

Task<Status> Peers::Ping(Peer& peer) {
  peer.pinging = true;
  Result<Reply> reply =
      co_await host_.network.Call(peer.member, PingRequest(), host_.Now() + host_.settings.silence);
  if (reply.ok()) reply = Unwrap(*std::move(reply));
  peer.pinging = false;
  peer.next_ping = host_.Now() + kHeartbeat;
  if (reply.ok() && reply->self().node() == peer.member.node()) {
    peer.silent_since.reset();
    peer.superseded = false;
    peer.full = reply->full();
    co_return Status();
  }
  peer.superseded = reply.ok() && reply->self().name() == peer.member.name();
  if (!peer.silent_since) peer.silent_since = host_.Now();
  if (!reply.ok()) host_.network.Abandon(peer.member);
  co_return Status();
}

Reply Peers::AnswerPing(const Request::Ping& ping) {
  if (const auto known = peers_.find(ping.node()); known != peers_.end()) {
    Peer& peer = known->second;
    peer.full = ping.full();
    // One exchange serves both sides, but only an answer revives a peer.
    peer.next_ping = host_.Now() + (peer.silent_since ? Millis(0) : kHeartbeat + kTick);
  }
  Reply reply;
  reply.mutable_self()->set_node(host_.self.node());
  reply.mutable_self()->set_name(host_.self.name());
  reply.set_full(full_);
  return reply;
}

const Peers::Peer* Peers::Find(const Member& member) const {
  const auto known = peers_.find(member.node());
  return known == peers_.end() ? nullptr : &known->second;
}

bool Peers::IsAlive(const Member& member) const {
  const Peer* peer = Find(member);
  return peer == nullptr || !peer->silent_since;
}

bool Peers::IsSilent(const Member& member) const {
  return !IsAlive(member) && !Find(member)->superseded;
}

bool Peers::IsGone(const Member& member) const {
  const Peer* peer = Find(member);
  return peer != nullptr && peer->silent_since &&
         (peer->superseded || host_.Now() > *peer->silent_since + host_.settings.replace_after);
}

bool Peers::IsFull(const Member& member) const {
  const Peer* peer = Find(member);
  return member.node() == host_.self.node() ? full_ : peer != nullptr && peer->full;
}

}  // namespace stripeline::volume
