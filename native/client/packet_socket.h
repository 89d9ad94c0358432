// The client's end of a Unix SOCK_SEQPACKET socket.
//
// Every function returns a negated errno on failure, -ETIMEDOUT included. None allocates, throws
// or raises SIGPIPE. Any number of threads may send while one receives.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>

namespace stripeline::client {

inline constexpr size_t kMaxDescriptors = 8;

// Returns the socket. -EPERM if the listener belongs to another user and neither side is root:
// whoever listens is handed open block files.
int ConnectPacketSocket(std::span<const char> path, int timeout_ms);

// Sends the whole packet with copies of `descriptors`, or nothing. Returns 0.
int SendPacket(int socket, std::span<const std::byte> packet, std::span<const int> descriptors,
               int timeout_ms);

// Returns the packet's length, or 0 once the peer has hung up. -EMSGSIZE if it did not fit.
// Descriptors that came with it are closed.
ssize_t ReceivePacket(int socket, std::span<std::byte> buffer, int timeout_ms);

}  // namespace stripeline::client
