// What one attempt's fingerprints say about its sources and its result.
#pragma once

#include <map>

#include "coding/cross_check.h"
#include "plan/repair.h"

namespace stripeline {

struct ResultCheck {
  // kNoSpare also if the equations that hold leave a source untested.
  Verdict survivors;
  Indices heard;  // The survivors that gave a digest.
  // The trusted survivors whose equations test the sources. Empty unless they test them all.
  Indices witnesses;
  // Whether every target's digest is the one that the trusted survivors imply.
  bool result_matches = false;
  // Whether a target rests on parities of zeros alone. A file of zeros looks like this, and so
  // does one whose parities were zeroed.
  bool only_zero_parity = false;
};

// `digests` is by label, as PlanRepair lays down.
ResultCheck CheckResult(const RepairTask& task, const std::map<uint32_t, Digest>& digests);

}  // namespace stripeline
