#pragma once

#include "volume/testing/sim_client.h"

namespace stripeline::volume {

// What goes wrong while clients write, read and commit.
enum class Ordeal {
  // At one durable step, as many disks are lost as the log's copies allow, and maybe all power.
  kLossAtAStep,
  // The same with m disks, whatever the copies. Reads may then fail, but never lie.
  kLossBeyondTheLog,
  // Any machines are killed, frozen, cut off or without power for a while. No disk is lost.
  kOutages,
};

// Summed over schedules, to show what they reached.
struct Coverage {
  std::array<uint64_t, kEventNames.size()> events{};
  std::array<uint64_t, kEventNames.size()> crashes_after{};
  uint64_t crashes_in_disk_calls = 0;
  uint64_t lost_sectors = 0;
  uint64_t acknowledged = 0;
  uint64_t refused_in_doubt = 0;
};

// Makes a cluster and a volume from `seed`, and puts them through the ordeal. Once all machines are
// back, every byte must be as the model says, and every parity a fresh encode.
Status RunSchedule(uint64_t seed, Ordeal ordeal, Coverage& coverage);

}  // namespace stripeline::volume
