#include "wire/connection_pool.h"

namespace stripeline {

Result<Socket> ConnectionPool::Take(const std::string& address) {
  SL_ASSIGN(const Address parsed, Address::Parse(address));
  while (std::optional<Socket> socket = TakeIdle(parsed.ToString())) {
    if (socket->IsQuiet() && !socket->IsOutdated()) return *std::move(socket);
  }
  return Socket::Dial(parsed, tls_);
}

std::optional<Socket> ConnectionPool::TakeIdle(const std::string& peer) {
  const std::lock_guard lock(mutex_);
  const TimePoint oldest = Clock::now() - kIdleLifetime;
  while (!idle_.empty() && idle_.back().since < oldest) idle_.pop_back();
  const auto entry = std::ranges::find(
      idle_, peer, [](const Idle& each) -> auto& { return each.socket.peer(); });
  if (entry == idle_.end()) {
    ++dialled_;
    return std::nullopt;
  }
  Socket socket = std::move(entry->socket);
  idle_.erase(entry);
  return socket;
}

void ConnectionPool::Give(Socket socket) {
  const std::lock_guard lock(mutex_);
  idle_.push_front({std::move(socket), Clock::now()});
  if (idle_.size() > kMaxIdle) idle_.pop_back();
}

uint64_t ConnectionPool::dialled() const {
  const std::lock_guard lock(mutex_);
  return dialled_;
}

}  // namespace stripeline
