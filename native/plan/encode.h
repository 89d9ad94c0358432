// Plans that turn replicated blocks into a striped group. They are pure functions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/repair.h"

namespace stripeline {

struct ReplicatedBlock {
  BlockRef block;
  std::vector<std::string> nodes;  // Each holds all of it.
};

struct EncodeTask {
  Group group;  // The new one.
  // The group's data is these, joined, from `skipped_bytes` on. It touches each of them.
  std::vector<ReplicatedBlock> sources;
  uint64_t skipped_bytes = 0;
  std::vector<Target> targets;  // Any of the group's blocks.
  // If set, nothing is stored: this range of the one target, within a cell, is an ordered stream.
  std::optional<Extent> streamed;
  uint32_t slice_bytes = kDefaultSliceBytes;
};

inline constexpr size_t kMaxEncodeSources = 64;
inline constexpr uint32_t kStreamedLabel = 256;
inline constexpr uint32_t kReadLabel = 512;

// kUnavailable if a source has no node, and kInvalidArgument for anything else that is wrong.
Status ValidateTask(const EncodeTask& task);

// The replicas share the stripes evenly, among those that send the least between racks. Each reads
// its own, and sends parity cells to their targets. A data cell comes from the replica nearest to
// its target. Every step's positions start at 0.
//
// A target's label is its index, and its digest that of what it stores. Each data block that a
// target is or depends on has a digest under kReadLabel plus its index, taken where it was read.
Result<Plan> PlanEncode(const EncodeTask& task, const Topology& topology);

}  // namespace stripeline
