// Which writes leave the log. A range that is written again gets a new sequence number, so taking
// the lowest numbers first takes the least recently written, and one number says what has left.
#pragma once

#include "volume/disk/log_copy.h"
#include "volume/geometry.h"

namespace stripeline::volume {

// A volume's settings, as they come down to one data slot.
struct SlotLimits {
  SlotLimits(const Geometry& geometry, const Settings& settings);

  uint64_t keep_bytes;        // What stays after a commit.
  uint64_t most_batch_bytes;  // In whole pages.
  uint64_t due_bytes;         // From here, it asks for a commit,
  uint64_t full_bytes;        // and from here writers wait.
  uint64_t dirty_stripes;
};

struct Eviction {
  uint64_t cut = 0;
  LogCopy::Index::Pieces pieces;  // All up to `cut`, in order of offset.
};

struct EvictionGoal {
  uint64_t keep_bytes = 0;
  uint64_t at_least = 0;  // Sequence numbers.
  uint64_t at_most = 0;
  uint64_t most_batch_bytes = 0;  // It outranks `at_least`, but one write always fits.
};

Eviction ChooseEviction(const LogCopy::Index& index, const EvictionGoal& goal);

uint64_t CountDirtyStripes(const Geometry& geometry, const LogCopy::Index& index);
Mask DirtyRegions(const Geometry& geometry, const LogCopy::Index& index);

}  // namespace stripeline::volume
