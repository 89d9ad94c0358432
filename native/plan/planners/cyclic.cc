#include <algorithm>

#include "plan/planners/planners.h"
#include "plan/planners/split_builder.h"

namespace stripeline {

// The paper rotates k-1 chains. With all k, the target hears from one more source, and every link
// of the ring carries the same.
Result<Plan> PlanCyclic(const RepairTask& task, const Topology& /*topology*/) {
  SL_ASSIGN(const std::vector<Holder> preferred, PreferredSources(task));
  const std::vector<Holder> ring = OrderForPath(preferred, task);
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, ring));
  const size_t parts = std::min(ring.size(), SplitBuilder::kMaxParts);
  SplitBuilder builder(task, ring, parts);
  for (size_t part = 0; part < parts; ++part) {
    std::vector<Input> sums;  // By target.
    for (size_t hop = 0; hop < ring.size(); ++hop) {
      const size_t i = (part + hop) % ring.size();
      Step step{.node = ring[i].node};
      step.inputs.push_back(builder.Share(i, builder.PartOf(ring[i].index, part)));
      step.inputs.insert(step.inputs.end(), sums.begin(), sums.end());
      sums.clear();
      for (size_t t = 0; t < task.targets.size(); ++t) {
        Row row(step.inputs.size());
        row[0] = decoder[t][i];
        if (hop > 0) row[1 + t] = 1;
        sums.push_back(
            builder.Send(step, std::move(row), builder.PartOf(task.targets[t].index, part)));
      }
      builder.Add(std::move(step));
    }
    for (size_t t = 0; t < sums.size(); ++t) builder.Deliver(t, std::move(sums[t]));
  }
  return std::move(builder).Finish();
}

}  // namespace stripeline
