#include <algorithm>

#include "plan/planners/planners.h"
#include "plan/planners/split_builder.h"

namespace stripeline {

// The paper rotates k-1 chains. With all k, the target hears from one more source, and every link
// of the ring carries the same.
Result<Plan> PlanCyclic(const RepairProblem& problem) {
  const RepairTask& task = problem.task;
  SL_ASSIGN(const std::vector<Holder> sources, problem.BestConnected());
  const std::vector<Holder> ring = OrderForPath(sources, task);
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, ring));
  const size_t parts = std::min(ring.size(), SplitBuilder::kMaxParts);
  SplitBuilder builder(task, ring, parts);
  for (size_t part = 0; part < parts; ++part) {
    std::vector<SplitBuilder::Term> terms;
    for (size_t hop = 0; hop < ring.size(); ++hop) {
      const size_t i = (part + hop) % ring.size();
      terms.push_back({i, (i + 1) % ring.size(), i});
    }
    terms.back().receiver = ring.size();
    builder.AddPartialSums(part, terms, decoder);
  }
  return std::move(builder).Finish();
}

}  // namespace stripeline
