#include "helper/engine/stream_exchange.h"

namespace stripeline {

Status StreamExchange::Offer(const StreamKey& key, std::shared_ptr<Waker> waker) {
  const std::lock_guard lock(mutex_);
  if (offers_.try_emplace(key, Entry{std::move(waker)}).second) return {};
  return MakeError(ErrorCode::kAlreadyExists, "this attempt of plan {:016x} is running already",
                   key.attempt.plan);
}

void StreamExchange::Withdraw(const StreamKey& key) {
  const std::lock_guard lock(mutex_);
  offers_.erase(key);
}

Status StreamExchange::Pull(const StreamKey& key, Socket socket) {
  const std::lock_guard lock(mutex_);
  const auto offer = offers_.find(key);
  if (offer == offers_.end() || offer->second.pulled) {
    return MakeError(ErrorCode::kNotFound, "{} asked too late for stream {} of plan {:016x}",
                     socket.peer(), key.id, key.attempt.plan);
  }
  offer->second.pulled = true;
  offer->second.socket = std::move(socket);
  if (offer->second.missed) offer->second.waker->Wake();
  return {};
}

std::optional<Socket> StreamExchange::Collect(const StreamKey& key) {
  const std::lock_guard lock(mutex_);
  Entry& offer = offers_.at(key);
  offer.missed = !offer.socket;
  return std::exchange(offer.socket, std::nullopt);
}

}  // namespace stripeline
