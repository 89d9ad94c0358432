#pragma once

#include "base/bytes.h"
#include "base/clock.h"

namespace stripeline::volume {

struct Settings {
  uint64_t log_bytes = 256 * kMiB;
  uint32_t unit_bytes = 4 * kMiB;
  // A slot gathers at least so much beyond its budget before it asks for a commit.
  uint64_t least_batch_bytes = 256 * kKiB;
  Millis silence{5000};  // After which a peer is absent.
  Millis replace_after = std::chrono::minutes(5);
};

inline constexpr Millis kTick{250};
inline constexpr Millis kHeartbeat{1000};
// Every member must use the same: one that restarts assumes that it has just granted a lease.
inline constexpr Millis kLease{2000};
// The most that one step of a batch is drawn out, to keep out of the writers' way.
inline constexpr Millis kMaxLeisure{400};
// For a peer that still answers pings.
inline constexpr Millis kCallPatience{60'000};

inline constexpr uint64_t kPageBytes = 4 * kKiB;
inline constexpr uint64_t kMaxBatchBytes = 16 * kMiB;
inline constexpr uint64_t kMaxMessageBytes = kMaxBatchBytes + 4 * kMiB;
inline constexpr size_t kMaxLogPieces = 500'000;  // On one node.
inline constexpr int kMaxMovedStripes = 256;      // In one group.

}  // namespace stripeline::volume
