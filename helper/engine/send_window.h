// Streams that take turns slice by slice all wait for the slowest. Left to itself, TCP lets each
// put so much in flight that together they overflow a switch's queue, and one loss stalls them all.
#pragma once

#include <optional>
#include <string>

#include "wire/socket.h"

namespace stripeline {

// What a socket had before.
struct WideWindow {
  std::string congestion_control;
};

// Holds what the socket has queued or in flight to a slice or two, and lets nothing else slow
// it. Does nothing if the path is too long for so little to fill it.
std::optional<WideWindow> NarrowSendWindow(const Socket& socket);

// Undoes that, before the socket serves another stream.
void RestoreSendWindow(const Socket& socket, const WideWindow& before);

// For a connection that carries only short bursts, unless its path is long. BBR's pacing stalls
// some of those for tens of milliseconds.
void StopPacing(const Socket& socket);

}  // namespace stripeline
