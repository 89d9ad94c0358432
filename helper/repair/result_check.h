// What one attempt's fingerprints say about its sources and its result.
#pragma once

#include <map>

#include "coding/cross_check.h"
#include "plan/repair.h"

namespace stripeline {

struct ResultCheck {
  Verdict survivors;
  Indices heard;  // The survivors that gave a digest.
  // Whether every target's digest is the one that the trusted survivors imply.
  bool result_matches = false;
  // Whether all that was heard is zeros, although a data block was not heard. A file of zeros looks
  // like this, and so does one whose only witnesses are zeroed parities.
  bool only_zeros = false;
};

// `digests` is by label, as PlanRepair lays down.
ResultCheck CheckResult(const RepairTask& task, const std::map<uint32_t, Digest>& digests);

}  // namespace stripeline
