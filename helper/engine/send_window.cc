#include "helper/engine/send_window.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <limits>

#include "base/bytes.h"

#ifndef SO_BUF_LOCK
#define SO_BUF_LOCK 72  // Since Linux 5.15.
#endif

namespace stripeline {
namespace {

constexpr int kBufferBytes = 16 * kKiB;  // The kernel doubles it.
constexpr uint32_t kShortPathMicros = 1000;
// Above what a full queue can add to a new connection's first round trip.
constexpr uint32_t kLongPathMicros = 50'000;

bool SetOption(const Socket& socket, int option, int value) {
  return ::setsockopt(socket.fd(), SOL_SOCKET, option, &value, sizeof(value)) == 0;
}

void SetCongestionControl(const Socket& socket, const std::string& name) {
  ::setsockopt(socket.fd(), IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size());
}

uint32_t LeastRoundTripMicros(const Socket& socket) {
  tcp_info info{};
  socklen_t length = sizeof(info);
  ::getsockopt(socket.fd(), IPPROTO_TCP, TCP_INFO, &info, &length);
  return info.tcpi_min_rtt;
}

}  // namespace

void StopPacing(const Socket& socket) {
  if (LeastRoundTripMicros(socket) < kLongPathMicros) SetCongestionControl(socket, "reno");
}

std::optional<WideWindow> NarrowSendWindow(const Socket& socket) {
  const uint32_t micros = LeastRoundTripMicros(socket);
  const int bytes = micros < kShortPathMicros ? kBufferBytes : 2 * kBufferBytes;
  if (micros >= kLongPathMicros || !SetOption(socket, SO_SNDBUF, bytes)) return std::nullopt;
  std::array<char, 32> name{};
  socklen_t length = name.size() - 1;
  ::getsockopt(socket.fd(), IPPROTO_TCP, TCP_CONGESTION, name.data(), &length);
  // BBR paces a pooled connection by its earlier use, and pauses it to measure. Any user may
  // choose Reno, which does neither.
  SetCongestionControl(socket, "reno");
  return WideWindow{name.data()};
}

void RestoreSendWindow(const Socket& socket, const WideWindow& before) {
  SetCongestionControl(socket, before.congestion_control);
  // An older kernel cannot size the buffer by itself again, and keeps the largest that it allows.
  if (!SetOption(socket, SO_BUF_LOCK, 0)) {
    SetOption(socket, SO_SNDBUF, std::numeric_limits<int>::max() / 2);
  }
}

}  // namespace stripeline
