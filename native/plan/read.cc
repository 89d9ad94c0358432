#include "plan/read.h"

#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

constexpr uint32_t kRangeLabel = 256;  // Lower ones are the blocks' own.

Result<Plan> PlanDirectRead(const RepairTask& task, const Holder& holder) {
  RepairBuilder builder(task);
  Step step = builder.ReadStep(holder);
  builder.Stage(step, {1}, task.targets.front());
  return Plan{"direct", task.slice_bytes, {std::move(step)}};
}

}  // namespace

Result<Plan> PlanRead(const RepairTask& task, const Topology& topology) {
  const int index = task.targets.front().index;
  const auto holder = std::find_if(task.survivors.begin(), task.survivors.end(),
                                   [index](const Holder& each) { return each.index == index; });
  SL_ASSIGN(Plan plan, holder == task.survivors.end() ? PlanRepair("rack-chain", task, topology)
                                                      : PlanDirectRead(task, *holder));
  for (Step& step : plan.steps) {
    for (Output& output : step.outputs) {
      if (!output.stages_block()) continue;
      output.to = Sink{.kind = Sink::Kind::kOrderedStream, .label = kRangeLabel};
    }
  }
  SL_TRY(ValidatePlan(plan));
  return plan;
}

}  // namespace stripeline
