#include "helper/engine/send_window.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <limits>

#include "base/bytes.h"

#ifndef SO_BUF_LOCK
#define SO_BUF_LOCK 72  // Since Linux 5.15.
#endif

namespace stripeline {
namespace {

constexpr int kBufferBytes = 32 * kKiB;  // The kernel doubles it.
constexpr uint32_t kLongPathMicros = 1000;

bool SetOption(const Socket& socket, int option, int value) {
  return ::setsockopt(socket.fd(), SOL_SOCKET, option, &value, sizeof(value)) == 0;
}

}  // namespace

bool NarrowSendWindow(const Socket& socket) {
  tcp_info info{};
  socklen_t length = sizeof(info);
  ::getsockopt(socket.fd(), IPPROTO_TCP, TCP_INFO, &info, &length);
  return info.tcpi_min_rtt < kLongPathMicros && SetOption(socket, SO_SNDBUF, kBufferBytes);
}

void RestoreSendWindow(const Socket& socket) {
  // An older kernel cannot size the buffer by itself again, and keeps the largest that it allows.
  if (!SetOption(socket, SO_BUF_LOCK, 0)) {
    SetOption(socket, SO_SNDBUF, std::numeric_limits<int>::max() / 2);
  }
}

}  // namespace stripeline
