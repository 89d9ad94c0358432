// Chooses among the repair schemes by the cost model.
#pragma once

#include <vector>

#include "plan/cost.h"
#include "plan/repair.h"

namespace stripeline {

// The scheme that stands for the best of the others.
inline constexpr std::string_view kAutoScheme = "auto";

struct Candidate {
  Plan plan;
  Cost cost;
};

// Every named scheme's plan, in the order of RepairSchemes(). One whose plan would exceed a limit
// is left out.
Result<std::vector<Candidate>> CompareSchemes(const RepairTask& task, const Topology& topology);

// Of the candidates within 5% of the fastest, the one with the fewest bytes between racks. Of
// several such, the first, which is the simplest. `candidates` is not empty.
const Candidate& BestOf(const std::vector<Candidate>& candidates);

}  // namespace stripeline
