#include <algorithm>

#include "plan/planners/planners.h"
#include "plan/planners/split_builder.h"

namespace stripeline {

Result<Plan> PlanScatter(const RepairProblem& problem) {
  const RepairTask& task = problem.task;
  SL_ASSIGN(const std::vector<Holder> sources, problem.BestConnected());
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, sources));
  const size_t parts = std::min(sources.size(), SplitBuilder::kMaxParts);
  SplitBuilder builder(task, sources, parts);
  for (size_t part = 0; part < parts; ++part) {
    Step decode{.node = sources[part].node};
    for (size_t i = 0; i < sources.size(); ++i) {
      decode.inputs.push_back(builder.Share(i, builder.PartOf(sources[i].index, part)));
    }
    for (size_t t = 0; t < task.targets.size(); ++t) {
      const Ranges at = builder.PartOf(task.targets[t].index, part);
      builder.Deliver(t, builder.Send(decode, decoder[t], at));
    }
    builder.Add(std::move(decode));
  }
  return std::move(builder).Finish();
}

}  // namespace stripeline
