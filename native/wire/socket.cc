#include "wire/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

namespace stripeline {
namespace {

using Resolved = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Result<Resolved> Resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int failure =
      ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &list);
  if (failure != 0) {
    return MakeError(ErrorCode::kUnavailable, "cannot resolve {}: {}", address.host,
                     ::gai_strerror(failure));
  }
  return Resolved(list, &::freeaddrinfo);
}

// Hadoop prefers IPv4, so for a name that has both kinds, its IPv4 address is the one that works.
const addrinfo& Preferred(const Resolved& list) {
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return *list;
}

Result<Fd> NewSocket(const addrinfo& endpoint) {
  Fd fd(::socket(endpoint.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make a socket");
  return fd;
}

void Enable(const Fd& fd, int level, int option) {
  const int on = 1;
  ::setsockopt(fd.get(), level, option, &on, sizeof(on));
}

Address ToAddress(const sockaddr_storage& storage, socklen_t length) {
  std::array<char, NI_MAXHOST> host{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&storage), length, host.data(), host.size(),
                nullptr, 0, NI_NUMERICHOST);
  // The port stands at the same place in both families.
  return {host.data(), ntohs(reinterpret_cast<const sockaddr_in&>(storage).sin_port)};
}

bool WouldWait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Socket::Socket(Fd fd, std::string peer) : fd_(std::move(fd)), peer_(std::move(peer)) {
  Enable(fd_, IPPROTO_TCP, TCP_NODELAY);
}

Result<Socket> Socket::Dial(const Address& address, const TlsPtr& tls, const TlsDemand& demand) {
  SL_ASSIGN(const Resolved resolved, Resolve(address));
  const addrinfo& endpoint = Preferred(resolved);
  SL_ASSIGN(Fd fd, NewSocket(endpoint));
  std::string peer = address.ToString();
  if (::connect(fd.get(), endpoint.ai_addr, endpoint.ai_addrlen) != 0 && errno != EINPROGRESS) {
    return ErrnoError(ErrorCode::kUnavailable, peer);
  }
  Socket socket(std::move(fd), std::move(peer));
  SL_TRY(socket.StartTls(tls, demand));
  return socket;
}

Status Socket::StartTls(const TlsPtr& tls, const TlsDemand& demand) {
  if (!tls) return {};
  SL_ASSIGN(tls_, TlsSession::Start(tls, demand, fd(), peer_));
  return {};
}

Result<size_t> Socket::Read(MutableByteView out) const {
  if (tls_) return tls_->Read(out);
  const ssize_t count = ::recv(fd(), out.data(), out.size(), 0);
  if (count > 0) return static_cast<size_t>(count);
  if (count == 0) return MakeError(ErrorCode::kUnavailable, "{} hung up", peer_);
  if (WouldWait()) return size_t{0};
  return ErrnoError(ErrorCode::kUnavailable, peer_);
}

Result<size_t> Socket::Write(ByteView bytes) const {
  if (tls_) return tls_->Write(bytes);
  const ssize_t count = ::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count >= 0) return static_cast<size_t>(count);
  if (WouldWait()) return size_t{0};
  return ErrnoError(ErrorCode::kUnavailable, peer_);
}

void Socket::AwaitRead(WaitSet& waits) const {
  tls_ ? tls_->AwaitRead(waits) : waits.Readable(fd());
}

void Socket::AwaitWrite(WaitSet& waits) const {
  tls_ ? tls_->AwaitWrite(waits) : waits.Writable(fd());
}

bool Socket::IsQuiet() const {
  uint8_t byte = 0;
  return !HoldsBytes() && ::recv(fd(), &byte, 1, MSG_PEEK) < 0 && errno == EAGAIN;
}

Status Socket::CheckRole(Role role) const {
  if (!tls_) return {};
  SL_ASSIGN(const Principal principal, tls_->Peer());
  return principal.MayActAs(role);
}

std::optional<Principal> Socket::principal() const {
  if (!tls_) return std::nullopt;
  Result<Principal> principal = tls_->Peer();
  return principal.ok() ? std::optional(*std::move(principal)) : std::nullopt;
}

Status WriteAll(const Socket& socket, ByteView bytes, TimePoint deadline) {
  while (true) {
    SL_ASSIGN(const size_t count, socket.Write(bytes));
    bytes = bytes.subspan(count);
    if (bytes.empty()) return {};
    if (Clock::now() >= deadline) {
      return MakeError(ErrorCode::kTimedOut, "{} takes no more bytes", socket.peer());
    }
    WaitSet waits(deadline);
    socket.AwaitWrite(waits);
    waits.Wait();
  }
}

Result<ByteView> ReadSome(const Socket& socket, MutableByteView room, TimePoint deadline) {
  while (true) {
    SL_ASSIGN(const size_t count, socket.Read(room));
    if (count > 0) return ByteView(room.first(count));
    if (Clock::now() >= deadline) {
      return MakeError(ErrorCode::kTimedOut, "{} does not answer", socket.peer());
    }
    WaitSet waits(deadline);
    socket.AwaitRead(waits);
    waits.Wait();
  }
}

Result<Listener> Listener::Open(const Address& address) {
  SL_ASSIGN(const Resolved resolved, Resolve(address));
  const addrinfo& endpoint = Preferred(resolved);
  SL_ASSIGN(Fd fd, NewSocket(endpoint));
  Enable(fd, SOL_SOCKET, SO_REUSEADDR);
  sockaddr_storage bound{};
  socklen_t length = sizeof(bound);
  if (::bind(fd.get(), endpoint.ai_addr, endpoint.ai_addrlen) != 0 ||
      ::listen(fd.get(), SOMAXCONN) != 0 ||
      ::getsockname(fd.get(), reinterpret_cast<sockaddr*>(&bound), &length) != 0) {
    const Error error = ErrnoError(ErrorCode::kUnavailable, "cannot listen");
    return error.Within(address.ToString());
  }
  return Listener(std::move(fd), ToAddress(bound, length).port);
}

Result<std::optional<Socket>> Listener::Accept() const {
  sockaddr_storage peer{};
  socklen_t length = sizeof(peer);
  Fd accepted(
      ::accept4(fd(), reinterpret_cast<sockaddr*>(&peer), &length, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (accepted.valid()) {
    return std::optional(Socket(std::move(accepted), ToAddress(peer, length).ToString()));
  }
  if (WouldWait() || errno == ECONNABORTED) return std::optional<Socket>();
  return ErrnoError(ErrorCode::kBusy, "cannot accept a connection");
}

}  // namespace stripeline
