// What both ends of read.proto agree on. It needs no protobuf, so libstripeline can use it.
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/result.h"

namespace stripeline {

// One call's range, which a source reads from its disk in one piece.
inline constexpr uint64_t kMaxReadBytes = 2 * kMiB;
inline constexpr size_t kMaxReadSources = 64;
inline constexpr size_t kMaxTokenBytes = 2 * kKiB;
inline constexpr size_t kMaxReadCallBytes = 256 * kKiB;
inline constexpr Millis kDefaultReadDeadline{10000};
inline constexpr Millis kMaxReadDeadline{60000};

constexpr bool IsTokenRefusal(ErrorCode code) {
  return code >= ErrorCode::kTokenMissing && code <= ErrorCode::kTokenMismatched;
}

}  // namespace stripeline
