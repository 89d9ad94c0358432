#pragma once

#include <algorithm>
#include <cstdint>

namespace stripeline::update {

// Where a volume's bytes lie. Stripe s belongs to group s mod `groups`, and each node of a group
// keeps its blocks of all the group's stripes end to end, as one shard.
struct VolumeLayout {
  struct Place {
    uint32_t group = 0;
    uint32_t block = 0;   // Among the stripe's data blocks.
    uint64_t offset = 0;  // In the shard.
    uint64_t room = 0;    // Bytes from here to the end of the block.
  };

  uint64_t bytes = 0;
  uint64_t block_bytes = 0;
  uint32_t data_units = 0;
  uint32_t groups = 0;

  uint64_t stripes() const { return (bytes - 1) / (block_bytes * data_units) + 1; }
  uint64_t shard_bytes() const { return (stripes() + groups - 1) / groups * block_bytes; }

  Place Find(uint64_t offset) const {
    const uint64_t block = offset / block_bytes;
    const uint64_t stripe = block / data_units;
    const uint64_t within = offset % block_bytes;
    return {static_cast<uint32_t>(stripe % groups), static_cast<uint32_t>(block % data_units),
            stripe / groups * block_bytes + within, block_bytes - within};
  }
};

// The most that one request reads or writes.
inline constexpr uint64_t kMaxAccessBytes = 1 << 20;

}  // namespace stripeline::update
