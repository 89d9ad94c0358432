// Reads the bytes on each link and the finishing time off a plan.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/load.h"
#include "plan/plan.h"
#include "plan/topology.h"

namespace stripeline {

struct Transfer {
  std::string from;
  std::string to;
  uint64_t bytes = 0;

  bool operator==(const Transfer&) const = default;
};

// Bytes are payload: frame headers and stored checksums are left out.
struct Cost {
  // One entry for each ordered pair of different nodes, sorted. An ordered stream goes to "".
  std::vector<Transfer> transfers;
  std::map<std::string, uint64_t> disk_bytes;  // Read and written, by node.
  uint64_t network_bytes = 0;
  uint64_t cross_rack_bytes = 0;
  // The busiest limit's time, plus the time that one slice takes along the slowest path.
  double seconds = 0;
  std::string bottleneck;  // That limit in words, such as "the link into x".
  Load load;               // The plan's own bytes, on every limit that it passes.
};

// `plan` must be valid.
Cost EstimateCost(const Plan& plan, const Topology& topology);

}  // namespace stripeline
