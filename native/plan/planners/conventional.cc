#include <utility>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {

Result<Plan> PlanConventional(const RepairProblem& problem) {
  const RepairTask& task = problem.task;
  const std::vector<Holder>& sources = problem.preferred;
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, sources));
  RepairBuilder builder(task);

  Step gather{.node = task.targets.front().node};
  for (const Holder& source : sources) {
    Step read = builder.ReadStep(source);
    gather.inputs.push_back(builder.Send(read, {1}, builder.RangesOf(source.index)));
    builder.Add(std::move(read));
  }

  builder.Stage(gather, decoder.front(), task.targets.front());
  std::vector<Input> forwarded;
  for (size_t t = 1; t < task.targets.size(); ++t) {
    forwarded.push_back(builder.Send(gather, decoder[t], builder.RangesOf(task.targets[t].index)));
  }
  builder.Add(std::move(gather));
  for (size_t t = 1; t < task.targets.size(); ++t) {
    builder.AddTarget(task.targets[t], {forwarded[t - 1]});
  }
  return std::move(builder).Finish(sources);
}

}  // namespace stripeline
