#include "wire/connection_pool.h"

namespace stripeline {

Result<Socket> ConnectionPool::Take(const std::string& address) {
  SL_ASSIGN(const Address parsed, Address::Parse(address));
  if (std::optional<Connection> idle = idle_.Take(parsed)) return std::move(idle->socket);
  ++dialled_;
  return Socket::Dial(parsed, tls_);
}

}  // namespace stripeline
