// Loopback ports for tests of servers.
#pragma once

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/address.h"
#include "base/file.h"

namespace stripeline {

inline sockaddr_in LoopbackSocketAddress(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// Refuses connections, and keeps others from listening, while it lives.
class ClosedPort {
 public:
  ClosedPort() {
    sockaddr_in bound = LoopbackSocketAddress(0);
    socklen_t length = sizeof(bound);
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&bound), length), 0);
    EXPECT_EQ(::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&bound), &length), 0);
    port_ = ntohs(bound.sin_port);
  }

  Address address() const { return {"127.0.0.1", port_}; }

 private:
  const Fd socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  uint16_t port_ = 0;
};

// An address on which nothing listened a moment ago.
inline Address FreeLoopbackAddress() { return ClosedPort().address(); }

// The whole response to GET /metrics, or "" if nothing listens.
inline std::string ScrapeMetrics(const Address& loopback) {
  const Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = LoopbackSocketAddress(loopback.port);
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0)
    return "";
  constexpr std::string_view kRequest = "GET /metrics HTTP/1.0\r\n\r\n";
  ::send(socket.get(), kRequest.data(), kRequest.size(), MSG_NOSIGNAL);
  std::string response;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
    response.append(buffer.data(), count);
  }
  return response;
}

}  // namespace stripeline
