// The file that `stripeline plan` reads. docs/planning.md describes it.
#pragma once

#include <string>

#include "plan/repair.h"

namespace stripeline::cli {

struct PlanQuestion {
  std::string scheme;
  RepairTask task;
  Topology topology;
};

// Errors name the key at fault and what it may hold.
Result<PlanQuestion> ReadPlanFile(const std::string& path);

}  // namespace stripeline::cli
