// The two ends of a probe: meaningless bytes, sent as fast as the path takes them.
#pragma once

#include <functional>

#include "wire/socket.h"

namespace stripeline {

struct Throughput {
  double rate = 0;
  bool saturated = false;  // The network set the rate, and neither end did.
};

// Sends for 0.3 s, or 20 round trips up to 2 s, and at most 32 MiB. kBusy once `must_stop` holds.
// Closing the socket afterwards drops what is still queued.
Result<Throughput> SendFiller(const Socket& socket, const std::function<bool()>& must_stop);

// Returns when the sender hangs up or oversteps those limits, or `must_stop` holds.
void DiscardFiller(const Socket& socket, const std::function<bool()>& must_stop);

}  // namespace stripeline
