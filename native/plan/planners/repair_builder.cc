#include "plan/planners/repair_builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/contains.h"

namespace stripeline {

bool Holds(const std::vector<Holder>& holders, int index) {
  return std::any_of(holders.begin(), holders.end(),
                     [index](const Holder& holder) { return holder.index == index; });
}

std::vector<Holder> UsableSurvivors(const RepairTask& task) {
  std::vector<Holder> usable;
  usable.reserve(task.survivors.size());
  for (const Holder& survivor : task.survivors) {
    if (task.group.stripe.Stores(survivor.index) && !Holds(usable, survivor.index)) {
      usable.push_back(survivor);
    }
  }
  return usable;
}

Result<std::vector<Holder>> FirstSufficient(std::vector<Holder> candidates,
                                            const RepairTask& task) {
  SL_ASSIGN(const Indices chosen,
            task.group.stripe.ChooseSources(IndicesOf(candidates), IndicesOf(task.targets)));
  std::erase_if(candidates, [&](const Holder& holder) { return !Contains(chosen, holder.index); });
  return candidates;
}

Result<std::vector<Holder>> PreferredSources(const RepairTask& task) {
  return FirstSufficient(UsableSurvivors(task), task);
}

std::vector<Holder> OrderForPath(const std::vector<Holder>& sources, const RepairTask& task) {
  const uint64_t end = EndOfRebuild(task);
  std::vector<Holder> ordered = sources;
  SortByKey(ordered, [&](const Holder& source) {
    const uint64_t bytes = task.group.stripe.BlockBytes(source.index);
    return bytes < end - end / 16 ? bytes : end;
  });
  SortByKey(ordered, [&](const Holder& source) {
    const auto beside = [&source](const auto& block) { return block.node == source.node; };
    return std::pair(std::any_of(task.targets.begin(), task.targets.end(), beside),
                     std::find_if(ordered.begin(), ordered.end(), beside) - ordered.begin());
  });
  return ordered;
}

Row AddSums(Step& step, uint8_t coefficient, std::vector<Input> sums) {
  Row row(step.inputs.size() + sums.size());
  row.front() = coefficient;
  for (Input& sum : sums) {
    row[step.inputs.size()] = 1;
    step.inputs.push_back(std::move(sum));
  }
  return row;
}

Result<Matrix> DecoderFor(const RepairTask& task, const std::vector<Holder>& sources) {
  return task.group.stripe.Decoder(IndicesOf(sources), IndicesOf(task.targets));
}

RepairBuilder::RepairBuilder(const RepairTask& task)
    : task_(task), end_offset_(EndOfRebuild(task)) {
  plan_.slice_bytes = task.slice_bytes;
  plan_.steps.reserve(task.survivors.size() + task.targets.size());
}

Ranges RepairBuilder::RangesUpTo(uint64_t end) const {
  return Span(task_.resume_offset, end - std::min(end, task_.resume_offset));
}

Ranges RepairBuilder::RangesOf(int index) const {
  return RangesUpTo(std::min(end_offset_, task_.group.stripe.BlockBytes(index)));
}

Step RepairBuilder::ReadStep(const Holder& survivor) const {
  const Ranges ranges = RangesUpTo(end_offset_);
  Step step{.node = survivor.node};
  step.inputs.reserve(2);
  step.outputs.reserve(2);
  step.inputs.push_back({ranges, BlockRead{task_.group.Block(survivor.index), ranges}});
  step.outputs.push_back({{1},
                          ranges,
                          Sink{.kind = Sink::Kind::kFingerprint,
                               .label = static_cast<uint32_t>(survivor.index),
                               .ranges = ranges}});
  return step;
}

Input RepairBuilder::Send(Step& step, Row row, const Ranges& at) {
  const Stream stream{next_stream_++};
  step.outputs.push_back({std::move(row), at, stream});
  return {at, stream};
}

void RepairBuilder::Stage(Step& step, Row row, const Target& target) const {
  const Ranges ranges = RangesOf(target.index);
  step.outputs.push_back({std::move(row), ranges,
                          Sink{.kind = Sink::Kind::kStagedBlock,
                               .label = static_cast<uint32_t>(target.index),
                               .ranges = ranges,
                               .block = task_.group.Block(target.index),
                               .placement = target.placement}});
}

void RepairBuilder::Add(Step step) {
  for (Output& output : step.outputs) output.row.resize(step.inputs.size());
  plan_.steps.push_back(std::move(step));
}

void RepairBuilder::AddTarget(const Target& target, std::vector<Input> parts) {
  Step step{.node = target.node, .inputs = std::move(parts)};
  Stage(step, Row(step.inputs.size(), 1), target);
  Add(std::move(step));
}

Plan RepairBuilder::Finish(const std::vector<Holder>& sources) && {
  int spares = 0;
  for (const Holder& survivor : UsableSurvivors(task_)) {
    if (Holds(sources, survivor.index)) continue;
    if (++spares > task_.max_spares) break;
    Step step = ReadStep(survivor);
    step.optional = true;
    Add(std::move(step));
  }
  return std::move(plan_);
}

Result<Plan> PlanPartialSums(const RepairTask& task, const std::vector<Holder>& sources,
                             const std::vector<size_t>& receivers) {
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, sources));
  RepairBuilder builder(task);
  // By receiver, then by target.
  std::vector arriving(sources.size() + 1, std::vector<std::vector<Input>>(task.targets.size()));
  for (size_t i = 0; i < sources.size(); ++i) {
    Step step = builder.ReadStep(sources[i]);
    for (size_t t = 0; t < task.targets.size(); ++t) {
      // A sum is zero past the longest of its terms, so that part is not sent.
      uint64_t end = EndOffset(builder.RangesOf(sources[i].index));
      for (const Input& sum : arriving[i][t]) end = std::max(end, EndOffset(sum.at));
      end = std::min(end, task.group.stripe.BlockBytes(task.targets[t].index));
      Row row = AddSums(step, decoder[t][i], std::move(arriving[i][t]));
      arriving[receivers[i]][t].push_back(
          builder.Send(step, std::move(row), builder.RangesUpTo(end)));
    }
    builder.Add(std::move(step));
  }
  for (size_t t = 0; t < task.targets.size(); ++t) {
    builder.AddTarget(task.targets[t], std::move(arriving.back()[t]));
  }
  return std::move(builder).Finish(sources);
}

Result<Plan> PlanPath(const RepairTask& task, const std::vector<Holder>& path) {
  std::vector<size_t> receivers(path.size());
  std::iota(receivers.begin(), receivers.end(), 1);
  return PlanPartialSums(task, path, receivers);
}

}  // namespace stripeline
