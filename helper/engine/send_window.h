// Streams that take turns slice by slice all wait for the slowest. Left to itself, TCP lets each
// put so much in flight that together they overflow a switch's queue, and one loss stalls them all.
#pragma once

#include "wire/socket.h"

namespace stripeline {

// Holds what the socket has queued or in flight to about two slices, unless the path is too long
// for that to fill it. Returns whether it did.
bool NarrowSendWindow(const Socket& socket);

// Undoes that, before the socket serves another stream.
void RestoreSendWindow(const Socket& socket);

}  // namespace stripeline
