#include "plan/planners/split_builder.h"

#include <algorithm>

namespace stripeline {

SplitBuilder::SplitBuilder(const RepairTask& task, const std::vector<Holder>& sources,
                           size_t part_count)
    : task_(task),
      sources_(sources),
      part_count_(part_count),
      builder_(task),
      delivered_(task.targets.size()) {
  for (const Holder& source : sources) reads_.push_back(builder_.ReadStep(source));
}

Ranges SplitBuilder::PartOf(int index, size_t part) const {
  const uint64_t end = EndOffset(builder_.RangesOf(index));
  if (part_count_ == 1) return builder_.RangesOf(index);
  const uint64_t slice = task_.slice_bytes;
  const uint64_t stride = part_count_ * slice;
  const uint64_t first = task_.resume_offset + part * slice;
  const uint64_t whole_slices = first + slice > end ? 0 : (end - first - slice) / stride + 1;
  const uint64_t last = first + whole_slices * stride;
  Ranges ranges;
  if (whole_slices > 0) ranges.push_back({first, slice, stride, whole_slices});
  if (last < end) ranges.push_back({last, end - last});
  return ranges;
}

Input SplitBuilder::Share(size_t source, const Ranges& at) {
  return builder_.Send(reads_[source], {1}, at);
}

void SplitBuilder::AddPartialSums(size_t part, const std::vector<Term>& terms,
                                  const Matrix& decoder) {
  const size_t targets = task_.targets.size();
  // By receiver, then by target.
  std::vector arriving(sources_.size(), std::vector<std::vector<Input>>(targets));
  for (const Term& term : terms) {
    const Holder& source = sources_[term.source];
    Step step{.node = source.node, .inputs = {Share(term.source, PartOf(source.index, part))}};
    for (size_t t = 0; t < targets; ++t) {
      Row row = AddSums(step, decoder[t][term.column], std::move(arriving[term.source][t]));
      Input sum = Send(step, std::move(row), PartOf(task_.targets[t].index, part));
      (term.receiver < sources_.size() ? arriving[term.receiver][t] : delivered_[t])
          .push_back(std::move(sum));
    }
    Add(std::move(step));
  }
}

Plan SplitBuilder::Finish() && {
  for (Step& step : reads_) builder_.Add(std::move(step));
  for (Step& step : steps_) builder_.Add(std::move(step));
  for (size_t t = 0; t < task_.targets.size(); ++t) {
    builder_.AddTarget(task_.targets[t], std::move(delivered_[t]));
  }
  return std::move(builder_).Finish(sources_);
}

}  // namespace stripeline
