#include "wire/connection_pool.h"

namespace stripeline {

Result<Socket> ConnectionPool::Take(const std::string& address) {
  SL_ASSIGN(const Address parsed, Address::Parse(address));
  const std::string peer = parsed.ToString();
  {
    const std::lock_guard lock(mutex_);
    const TimePoint oldest = Clock::now() - kIdleLifetime;
    while (!idle_.empty() && idle_.back().since < oldest) idle_.pop_back();
    for (auto entry = idle_.begin(); entry != idle_.end();) {
      if (entry->socket.peer() != peer) {
        ++entry;
        continue;
      }
      Socket socket = std::move(entry->socket);
      entry = idle_.erase(entry);
      if (socket.IsQuiet() && !socket.IsOutdated()) return socket;
    }
    ++dialled_;
  }
  return Socket::Dial(parsed, tls_);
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
