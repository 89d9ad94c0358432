// Planners that rebuild lost blocks. They are pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coding/stripe.h"
#include "plan/load.h"
#include "plan/plan.h"
#include "plan/topology.h"

namespace stripeline {

// One block group. Block `index` has the id `id + index`, as in HDFS, unless there are `members`.
struct Group {
  struct Member {
    int64_t id = 0;
    uint64_t generation = 0;
  };

  std::string store;
  std::string pool;
  int64_t id = 0;
  uint64_t generation = 0;
  Stripe stripe;
  std::vector<Member> members;  // By index, if the blocks have names of their own.

  BlockRef Block(int index) const;
  std::optional<int> IndexOf(const BlockRef& block) const;
  // "pool:blk_id", which names the group to operators and in the list of held groups.
  static std::string NameOf(std::string_view pool, int64_t id);
  std::string Name() const { return NameOf(pool, id); }
};

struct Holder {
  int index = 0;
  std::string node;
  // Slow or doubtful, so a source only if the others do not suffice. It may still be a spare.
  bool last_resort = false;
};

struct Target {
  int index = 0;
  std::string node;
  Placement placement;
};

template <typename Block>
Indices IndicesOf(const std::vector<Block>& blocks) {
  Indices indices;
  indices.reserve(blocks.size());
  for (const Block& block : blocks) indices.push_back(block.index);
  return indices;
}

struct RepairTask {
  Group group;
  // In order of preference. An index may repeat, and the first copy is used. A node may hold
  // several blocks and be a target too. Entries for blocks of no bytes are ignored.
  std::vector<Holder> survivors;
  std::vector<Target> targets;
  // How many survivors beyond the sources are read for the cross-check.
  int max_spares = 255;
  uint32_t slice_bytes = kDefaultSliceBytes;
  // The plan covers each block from this offset on, and no further than the next.
  uint64_t resume_offset = 0;
  uint64_t end_offset = kMaxOffset;
};

// Refuses indices out of range, a target that is also a survivor, repeats or has no bytes, no
// target at all, a resume offset that leaves nothing to do, and ids that overflow. Too few
// survivors is kUnrecoverable.
Status ValidateTask(const RepairTask& task);
// All of that but the last, for a caller that is about to choose sources anyway.
Status ValidateTaskShape(const RepairTask& task);

// Whether `survivors`, in place of the task's own, determine its targets with one to spare. If the
// task wants no spare, whether they determine them.
bool LeaveASpare(const std::vector<Holder>& survivors, RepairTask task);

// How many more blocks the group can lose at worst, if `busy` blocks survive besides the task's.
// `task` is valid.
int RedundancyLeft(const RepairTask& task, const Indices& busy);

// Where the work on the longest target of a valid task ends, and how much of it is left.
uint64_t EndOfRebuild(const RepairTask& task);
uint64_t BytesToRebuild(const RepairTask& task);

// The names that PlanRepair accepts.
const std::vector<std::string>& RepairSchemes();

// With "auto", the plan bears the name of the scheme that was chosen.
// Each source is read once, however many blocks are lost. Every sink's label is its block's index:
// a kStagedBlock for each target, and a kFingerprint for each source and, in an optional step, each
// spare. All fingerprints of survivors end where the longest target does.
// `backlog` is what other plans have yet to move. It steers the choice of sources and paths.
Result<Plan> PlanRepair(std::string_view scheme, const RepairTask& task, const Topology& topology,
                        const Load& backlog = {});

}  // namespace stripeline
