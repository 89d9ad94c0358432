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
  // Whether only parities of zeros were heard. A file of zeros looks like this, and so does one
  // whose parities were zeroed.
  bool only_zero_parity = false;
};

// `digests` is by label, as PlanRepair lays down.
ResultCheck CheckResult(const RepairTask& task, const std::map<uint32_t, Digest>& digests);

}  // namespace stripeline
