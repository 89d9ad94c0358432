// Decides what to probe. The count grows with the hosts and racks, not with their pairs.
#pragma once

#include "coordinator/links/inference.h"

namespace stripeline::coordinator {

struct Probe {
  Subject subject;
  std::vector<Path> streams;  // To run at once.
};

// The probes that have not been made since `since`, the longest overdue first. At first come one
// stream out of and into each host, and those between racks. Once these are made, the next call
// follows up what looks slow: with other partners, and then with many at once, which tells a slow
// link from slow paths. It leaves out the subjects in `postponed`.
std::vector<Probe> DueProbes(const Members& members, const Readings& readings,
                             const Findings& findings, TimePoint since,
                             const std::set<Subject>& postponed = {});

}  // namespace stripeline::coordinator
