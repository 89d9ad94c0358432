#include "wire/local_channel.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/wait.h"

namespace stripeline {
namespace {

constexpr size_t kMaxDescriptors = 4;

struct alignas(cmsghdr) Ancillary {
  std::array<char, CMSG_SPACE(kMaxDescriptors * sizeof(int))> bytes{};
};

struct Endpoint {
  Fd socket;
  sockaddr_un address{.sun_family = AF_UNIX};

  const sockaddr* name() const { return reinterpret_cast<const sockaddr*>(&address); }
};

Result<Endpoint> NewEndpoint(const std::string& path) {
  if (path.empty() || path.size() > LocalChannel::kMaxPathBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "the socket path '{}' must have 1 to {} bytes",
                     path, LocalChannel::kMaxPathBytes);
  }
  Endpoint endpoint{Fd(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))};
  if (!endpoint.socket.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make a socket");
  path.copy(endpoint.address.sun_path, path.size());
  return endpoint;
}

Status RemoveStaleSocket(const std::string& path) {
  struct stat info {};
  if (::lstat(path.c_str(), &info) != 0) return {};
  if (!S_ISSOCK(info.st_mode)) {
    return MakeError(ErrorCode::kAlreadyExists, "{} is not a socket; choose another path", path);
  }
  if (LocalChannel::Connect(path).ok()) {
    return MakeError(ErrorCode::kBusy, "another helper listens on {}; stop it first", path);
  }
  ::unlink(path.c_str());
  return {};
}

std::vector<Fd> TakeDescriptors(msghdr& header) {
  std::vector<Fd> descriptors;
  for (cmsghdr* part = CMSG_FIRSTHDR(&header); part != nullptr; part = CMSG_NXTHDR(&header, part)) {
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
      descriptors.emplace_back(fd);
    }
  }
  return descriptors;
}

// After a call that failed: waits if it may be repeated.
Status AwaitRetry(const Fd& socket, bool writing, TimePoint deadline) {
  if (errno != EAGAIN && errno != EINTR) return ErrnoError(ErrorCode::kUnavailable, "local socket");
  if (Clock::now() >= deadline) {
    return MakeError(ErrorCode::kTimedOut, "the local socket's other end does not respond");
  }
  WaitSet waits(deadline);
  writing ? waits.Writable(socket.get()) : waits.Readable(socket.get());
  waits.Wait();
  return {};
}

}  // namespace

LocalChannel::LocalChannel(Fd socket) : socket_(std::move(socket)), packet_(kMaxMessageBytes) {}

Result<LocalChannel> LocalChannel::Connect(const std::string& path) {
  SL_ASSIGN(Endpoint endpoint, NewEndpoint(path));
  if (::connect(endpoint.socket.get(), endpoint.name(), sizeof(endpoint.address)) != 0) {
    return ErrnoError(ErrorCode::kUnavailable, path).Within("no helper answers");
  }
  return LocalChannel(std::move(endpoint.socket));
}

Result<Fd> LocalChannel::Listen(const std::string& path) {
  SL_ASSIGN(Endpoint endpoint, NewEndpoint(path));
  SL_TRY(RemoveStaleSocket(path));
  if (::bind(endpoint.socket.get(), endpoint.name(), sizeof(endpoint.address)) != 0 ||
      ::chmod(path.c_str(), 0600) != 0 || ::listen(endpoint.socket.get(), SOMAXCONN) != 0) {
    return ErrnoError(ErrorCode::kUnavailable, path).Within("cannot listen");
  }
  return std::move(endpoint.socket);
}

Result<LocalChannel> LocalChannel::Accept(const Fd& listener) {
  Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  ucred peer{};
  socklen_t length = sizeof(peer);
  if (!socket.valid() || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) {
    return ErrnoError(ErrorCode::kBusy, "cannot accept a local connection");
  }
  if (peer.uid != 0 && peer.uid != ::geteuid()) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "refused user {} on the local socket; run the helper as the DataNode's user",
                     peer.uid);
  }
  return LocalChannel(std::move(socket));
}

Status LocalChannel::Send(const google::protobuf::MessageLite& message, TimePoint deadline,
                          const std::vector<int>& descriptors) const {
  std::string packet = message.SerializeAsString();
  if (packet.empty() || packet.size() > kMaxMessageBytes || descriptors.size() > kMaxDescriptors) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a local message must have 1 to {} bytes and at most {} descriptors",
                     kMaxMessageBytes, kMaxDescriptors);
  }
  iovec content{packet.data(), packet.size()};
  msghdr header{.msg_iov = &content, .msg_iovlen = 1};
  Ancillary ancillary;
  if (!descriptors.empty()) {
    const size_t bytes = descriptors.size() * sizeof(int);
    header.msg_control = ancillary.bytes.data();
    header.msg_controllen = CMSG_SPACE(bytes);
    cmsghdr* part = CMSG_FIRSTHDR(&header);
    part->cmsg_len = CMSG_LEN(bytes);
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(part), descriptors.data(), bytes);
  }
  while (::sendmsg(socket_.get(), &header, MSG_NOSIGNAL) < 0) {
    SL_TRY(AwaitRetry(socket_, /*writing=*/true, deadline));
  }
  return {};
}

Result<std::vector<Fd>> LocalChannel::Receive(google::protobuf::MessageLite& message,
                                              TimePoint deadline) {
  iovec content{packet_.data(), packet_.size()};
  Ancillary ancillary;
  msghdr header{.msg_iov = &content,
                .msg_iovlen = 1,
                .msg_control = ancillary.bytes.data(),
                .msg_controllen = ancillary.bytes.size()};
  ssize_t count = 0;
  while ((count = ::recvmsg(socket_.get(), &header, MSG_CMSG_CLOEXEC)) < 0) {
    SL_TRY(AwaitRetry(socket_, /*writing=*/false, deadline));
  }
  std::vector<Fd> descriptors = TakeDescriptors(header);
  if (count == 0) return MakeError(ErrorCode::kUnavailable, "the local socket's other end hung up");
  if ((header.msg_flags & MSG_TRUNC) != 0) {
    return MakeError(ErrorCode::kProtocol, "a local message is over the limit of {} bytes",
                     kMaxMessageBytes);
  }
  if (!message.ParseFromArray(packet_.data(), static_cast<int>(count))) {
    return MakeError(ErrorCode::kProtocol, "a local message is malformed");
  }
  return descriptors;
}

void LocalChannel::Shutdown() const { ::shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace stripeline
