#pragma once

#include <vector>

#include "plan/planners/repair_builder.h"

namespace stripeline {

// Builds a plan that cuts the blocks into parts, which take different ways to the targets.
//
// Parts take turns slice by slice. So each source still reads its block once and in order, each
// target writes in order, and no part can run far ahead of the others.
class SplitBuilder {
 public:
  // Beyond this, more parts add connections faster than they spread the load.
  static constexpr size_t kMaxParts = 16;

  // `task` is valid. Both it and `sources` outlive the builder.
  SplitBuilder(const RepairTask& task, const std::vector<Holder>& sources, size_t part_count);

  // The positions of block `index` that belong to `part`. They may be none.
  Ranges PartOf(int index, size_t part) const;

  // An input that gives the bytes of a source's block at `at`, on any node.
  Input Share(size_t source, const Ranges& at);
  // Gives `step` an output, and returns the input that receives it.
  Input Send(Step& step, Row row, const Ranges& at) {
    return builder_.Send(step, std::move(row), at);
  }
  // Has a target write what `part` brings.
  void Deliver(size_t target, Input part) { delivered_[target].push_back(std::move(part)); }
  // Senders must be added before their receivers.
  void Add(Step step) { steps_.push_back(std::move(step)); }

  struct Term {
    size_t source;
    size_t receiver;  // A source later in the list, or the number of sources for the targets.
    size_t column;    // The source's, in the decoder.
  };
  // Has each source add its share of `part` to the sums that it receives, and pass them on.
  void AddPartialSums(size_t part, const std::vector<Term>& terms, const Matrix& decoder);

  Plan Finish() &&;

 private:
  const RepairTask& task_;
  const std::vector<Holder>& sources_;
  const size_t part_count_;
  RepairBuilder builder_;
  std::vector<Step> reads_;  // By source.
  std::vector<Step> steps_;
  std::vector<std::vector<Input>> delivered_;  // By target.
};

}  // namespace stripeline
