// Finds the nodes along which a stripe's parity is computed. The tasks are those of PlanParity.
#pragma once

#include <string>
#include <vector>

#include "plan/repair.h"

namespace stripeline {

struct Pipeline {
  struct Read {
    int index = 0;
    std::string holder;
    size_t stop = 0;  // The place in the chain where it is added.
  };

  std::vector<std::string> chain;  // The last sends to the targets.
  std::vector<Read> reads;         // Just enough to determine them.
};

// From one to `most` pipelines, for equal shares of the offsets. It is a local search, which ends
// in a few milliseconds.
std::vector<Pipeline> BestPipelines(const RepairTask& task, const Topology& topology, size_t most);

Pipeline BestSingleEncoder(const RepairTask& task, const Topology& topology);

// The task with only the replicas of the fewest nodes that have every block between them.
RepairTask OnFewestNodes(RepairTask task);

}  // namespace stripeline
