// Plans for stripes of whole blocks, whose data stays where it lies. They are pure functions.
#pragma once

#include <string_view>

#include "plan/repair.h"

namespace stripeline {

inline constexpr int kMaxInPlaceUnits = 32;

// Makes the parities that are the task's targets. Its survivors are all replicas of the data
// blocks, and of any parity that exists, which then may stand in for a data block.
//
// The block's offsets are dealt out among pipelines that run side by side. Each is a chain of nodes
// that add their own blocks to the partial parities; a block that none of them has is sent to one.
// "pipelines" keeps the busiest link as idle as it can, and then sends the fewest bytes.
// "few-nodes" is one pipeline on the fewest nodes, and "single-encoder" one of a single node.
//
// Labels are block indices, and every survivor and target has the digest of all its bytes.
Result<Plan> PlanParity(std::string_view scheme, const RepairTask& task, const Topology& topology);

struct CopyTask {
  BlockRef block;
  std::string holder;
  BlockRef copy;  // Of the same length. On the holder, the store may link it.
  Target target;
  bool needs_digest = false;  // Under the target's index. Without it, a link reads nothing.
  uint32_t slice_bytes = kDefaultSliceBytes;
};

Result<Plan> PlanCopy(const CopyTask& task);

}  // namespace stripeline
