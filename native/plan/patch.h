// Plans that make a changed copy of a striped group where it lies. They are pure functions.
#pragma once

#include "plan/encode.h"

namespace stripeline {

struct PatchTask {
  Group base;
  Group group;     // The new one, of the same shape.
  Ranges changes;  // Single runs of the group's data.
  // Their new bytes, packed, from `skipped_bytes` on. Unused without changes.
  ReplicatedBlock batch;
  uint64_t skipped_bytes = 0;
  // Each node has the base's block of that index. Blocks that are left out are not made.
  std::vector<Target> targets;
  uint32_t slice_bytes = kDefaultSliceBytes;
};

struct PatchPlan {
  Plan plan;
  uint64_t cross_rack_bytes = 0;  // The commit plan's, and the new bytes' way to their blocks.
};

inline constexpr size_t kMaxPatchChanges = 4096;

// Under this label plus a data block's index, the digests of its old and new bytes add up to that
// of its delta.
inline constexpr uint32_t kOldAndNewLabel = 256;

// kUnavailable if the batch or a changed data block has no node, and kInvalidArgument for anything
// else that is wrong.
Status ValidateTask(const PatchTask& task);

// Each changed data block gets its new bytes from the nearest replica of the batch, and its delta
// goes to the parities as update::PlanCommit says. Every target adds its delta, which may be empty,
// to its own base block. A target's label is its index, and its digest that of its delta.
Result<PatchPlan> PlanPatch(const PatchTask& task, const Topology& topology);

}  // namespace stripeline
