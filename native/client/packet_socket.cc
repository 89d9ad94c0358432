#include "client/packet_socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <ctime>

namespace stripeline::client {
namespace {

constexpr int kBacklogRetryMs = 10;

int64_t NowMs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1000000;
}

// Repeats a non-blocking `attempt` until it stops failing with EAGAIN, or time runs out.
template <typename Attempt>
ssize_t WhenReady(int socket, int16_t events, int timeout_ms, Attempt attempt) {
  const int64_t deadline_ms = NowMs() + timeout_ms;
  while (true) {
    const ssize_t result = attempt();
    if (result >= 0) return result;
    if (errno != EAGAIN && errno != EINTR) return -errno;
    const int64_t left_ms = deadline_ms - NowMs();
    if (left_ms <= 0) return -ETIMEDOUT;
    pollfd watched{.fd = socket, .events = events};
    if (poll(&watched, 1, static_cast<int>(left_ms)) < 0 && errno != EINTR) return -errno;
  }
}

int Connect(int socket, const sockaddr_un& address, int timeout_ms) {
  const int64_t deadline_ms = NowMs() + timeout_ms;
  while (connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EAGAIN && errno != EINTR) return -errno;
    if (NowMs() >= deadline_ms) return -ETIMEDOUT;
    poll(nullptr, 0, kBacklogRetryMs);  // No event announces room in a listener's backlog.
  }
  return 0;
}

int CheckListener(int socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return -errno;
  const uid_t self = geteuid();
  return peer.uid == self || peer.uid == 0 || self == 0 ? 0 : -EPERM;
}

}  // namespace

int ConnectPacketSocket(std::span<const char> path, int timeout_ms) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty()) return -ENOENT;
  if (path.size() >= sizeof address.sun_path) return -ENAMETOOLONG;
  std::memcpy(address.sun_path, path.data(), path.size());

  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -errno;
  int status = Connect(fd, address, timeout_ms);
  if (status == 0) status = CheckListener(fd);
  if (status == 0) return fd;
  close(fd);
  return status;
}

int SendPacket(int socket, std::span<const std::byte> packet, std::span<const int> descriptors,
               int timeout_ms) {
  if (descriptors.size() > kMaxDescriptors) return -EINVAL;
  iovec body{.iov_base = const_cast<std::byte*>(packet.data()), .iov_len = packet.size()};
  msghdr message{.msg_iov = &body, .msg_iovlen = 1};
  alignas(cmsghdr) char control[CMSG_SPACE(kMaxDescriptors * sizeof(int))] = {};
  if (!descriptors.empty()) {
    message.msg_control = control;
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  const ssize_t sent = WhenReady(socket, POLLOUT, timeout_ms,
                                 [&] { return sendmsg(socket, &message, MSG_NOSIGNAL); });
  return sent < 0 ? static_cast<int>(sent) : 0;
}

ssize_t ReceivePacket(int socket, std::span<std::byte> buffer, int timeout_ms) {
  // MSG_TRUNC reports the real length of a packet that is too long.
  const ssize_t length = WhenReady(socket, POLLIN, timeout_ms, [&] {
    return recv(socket, buffer.data(), buffer.size(), MSG_TRUNC);
  });
  return length > static_cast<ssize_t>(buffer.size()) ? -EMSGSIZE : length;
}

}  // namespace stripeline::client
