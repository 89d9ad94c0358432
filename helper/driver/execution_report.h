// What a driver makes of its nodes' answers.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "coding/fingerprint.h"
#include "helper/driver/activities.h"
#include "helper/driver/participant.h"
#include "plan/cost.h"

namespace stripeline {

struct ExecutionReport {
  // Zeros for a label that no sink had, which is the digest of an empty block.
  Digest DigestOf(uint32_t label) const {
    const auto found = digests.find(label);
    return found == digests.end() ? Digest{} : found->second;
  }

  // Adds what one node has answered. Returns why the attempt fails, if it does.
  std::optional<Mishap> Add(const Participant& participant);

  uint64_t fingerprint_seed = 0;
  std::map<uint32_t, Digest> digests;  // By label.
  std::vector<Mishap> dropped;         // Optional steps that did not finish.
  std::vector<Transfer> transfers;     // What really flowed, in the cost model's terms.
  uint64_t staged_bytes = 0;           // These two on all nodes.
  uint64_t compute_nanos = 0;
  uint64_t read_nanos = 0;  // These two on the slowest.
  uint64_t write_nanos = 0;
  double seconds = 0;  // That the required steps ran.
  Activities activities;
};

// Leaves out optional nodes that failed.
Activities ActivitiesOf(const std::list<Participant>& participants);

}  // namespace stripeline
