#pragma once

#include "base/clock.h"

namespace stripeline {

// How often each end of a control connection shows that it is alive. See peer.proto.
inline constexpr Millis kPeerHeartbeat{200};

}  // namespace stripeline
