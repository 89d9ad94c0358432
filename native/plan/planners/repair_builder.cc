#include "plan/planners/repair_builder.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace stripeline {
namespace {

template <typename Block>
Indices IndicesOf(const std::vector<Block>& blocks) {
  Indices indices;
  indices.reserve(blocks.size());
  for (const Block& block : blocks) indices.push_back(block.index);
  return indices;
}

bool Contains(const Indices& indices, int index) {
  return std::find(indices.begin(), indices.end(), index) != indices.end();
}

}  // namespace

std::vector<Holder> UsableSurvivors(const RepairTask& task) {
  std::vector<Holder> usable;
  std::set<int> seen;
  for (const Holder& survivor : task.survivors) {
    if (task.group.stripe.Stores(survivor.index) && seen.insert(survivor.index).second) {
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
  std::map<std::string, size_t> rank;
  for (size_t i = 0; i < sources.size(); ++i) rank.emplace(sources[i].node, i);
  for (const Target& target : task.targets) {
    const auto found = rank.find(target.node);
    if (found != rank.end() && found->second < sources.size()) found->second += sources.size();
  }
  std::vector<Holder> ordered = sources;
  std::stable_sort(ordered.begin(), ordered.end(), [&](const Holder& a, const Holder& b) {
    return rank.at(a.node) < rank.at(b.node);
  });
  return ordered;
}

Result<Matrix> DecoderFor(const RepairTask& task, const std::vector<Holder>& sources) {
  return task.group.stripe.Decoder(IndicesOf(sources), IndicesOf(task.targets));
}

RepairBuilder::RepairBuilder(const RepairTask& task) : task_(task) {
  plan_.slice_bytes = task.slice_bytes;
  for (const Target& target : task.targets) {
    end_offset_ = std::max(end_offset_, task.group.stripe.BlockBytes(target.index));
  }
}

Ranges RepairBuilder::RangesUpTo(uint64_t end) const {
  return Span(task_.resume_offset, end - std::min(end, task_.resume_offset));
}

Ranges RepairBuilder::RangesOf(int index) const {
  return RangesUpTo(std::min(end_offset_, task_.group.stripe.BlockBytes(index)));
}

Step RepairBuilder::ReadStep(const Holder& survivor) const {
  const Ranges ranges = RangesUpTo(end_offset_);
  const Sink fingerprint{.kind = Sink::Kind::kFingerprint,
                         .label = static_cast<uint32_t>(survivor.index),
                         .ranges = ranges};
  return {.node = survivor.node,
          .inputs = {Input{ranges, BlockRead{task_.group.Block(survivor.index), ranges}}},
          .outputs = {Output{{1}, ranges, fingerprint}}};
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
  const Indices used = IndicesOf(sources);
  int spares = 0;
  for (const Holder& survivor : UsableSurvivors(task_)) {
    if (Contains(used, survivor.index)) continue;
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
      Row row(step.inputs.size());
      row[0] = decoder[t][i];
      for (Input& part : arriving[i][t]) {
        step.inputs.push_back(std::move(part));
        row.push_back(1);
      }
      arriving[receivers[i]][t].push_back(
          builder.Send(step, std::move(row), builder.RangesOf(task.targets[t].index)));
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
