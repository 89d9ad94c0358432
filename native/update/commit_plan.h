// How the deltas of one stripe reach its parities with the fewest bytes between racks.
//
// The choice between data deltas and parity deltas is that of Shen and Lee, "Cross-Rack-Aware
// Updates in Erasure-Coded Data Centers".
#pragma once

#include <map>

#include "coding/code.h"
#include "update/extents.h"

namespace stripeline::update {

// Nodes are numbered by the block of the stripe that they keep.
struct DirtyStripe {
  struct Delta {
    int block = 0;
    int node = 0;  // Where it is computed.
    Extents extents;
  };

  std::vector<int> racks;  // By node.
  std::vector<Delta> deltas;
  std::vector<int> parities;  // Those to bring up to date.
};

// A value that `node` computes, and sends to whoever needs it. A node fetches each block's delta
// only once, however many of its sums need it.
struct Flow {
  int node = 0;
  uint8_t coefficient = 1;  // In the sum that it is a term of.
  int block = -1;           // Without terms, it is this block's delta.
  std::vector<Flow> terms;

  bool operator==(const Flow&) const = default;
};

struct CommitPlan {
  std::map<int, Flow> flows;  // What each parity adds to its block.
  uint64_t cross_rack_bytes = 0;
};

enum class CommitScheme {
  kSelective,  // For each pair of racks, data deltas or parity deltas.
  kCheapest,   // That, or all deltas by way of one collector rack.
};

CommitPlan PlanCommit(const Code& code, const DirtyStripe& stripe, CommitScheme scheme);

// The plan's `cross_rack_bytes`, for less work.
uint64_t CommitCost(const DirtyStripe& stripe, CommitScheme scheme);

}  // namespace stripeline::update
