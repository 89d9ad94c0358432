// The parts that all repair plans share. In them, a step's position is the offset in the block.
#pragma once

#include <string>
#include <vector>

#include "plan/repair.h"

namespace stripeline {

// The first copy of each survivor that has bytes, in order of preference.
std::vector<Holder> UsableSurvivors(const RepairTask& task);

// The earliest of `candidates` that determine the targets. kUnrecoverable if none do.
Result<std::vector<Holder>> FirstSufficient(std::vector<Holder> candidates, const RepairTask& task);

// The most preferred survivors that determine the targets. kUnrecoverable if none do.
Result<std::vector<Holder>> PreferredSources(const RepairTask& task);

// Keeps the order, except that the blocks of one node become neighbours and those on a target's
// node go last. Either saves a transfer.
std::vector<Holder> OrderForPath(const std::vector<Holder>& sources, const RepairTask& task);

// One row for each target, one column for each source.
Result<Matrix> DecoderFor(const RepairTask& task, const std::vector<Holder>& sources);

// Collects the steps of one plan. Senders must be added before their receivers.
class RepairBuilder {
 public:
  // `task` is valid, and outlives the builder.
  explicit RepairBuilder(const RepairTask& task);

  // The part of block `index` that the repair concerns. It may be empty.
  Ranges RangesOf(int index) const;

  // A step whose input 0 is the survivor's block, and which takes its fingerprint.
  Step ReadStep(const Holder& survivor) const;
  // Gives `step` an output, and returns the input that receives it.
  Input Send(Step& step, Row row, const Ranges& at);
  // Gives `step` an output that stages the target's block.
  void Stage(Step& step, Row row, const Target& target) const;

  // Rows that are shorter than the step's inputs are filled with zeros.
  void Add(Step step);
  // Adds a step that stages the sum of `parts`.
  void AddTarget(const Target& target, std::vector<Input> parts);

  // Adds an optional step for each spare.
  Plan Finish(const std::vector<Holder>& sources) &&;

 private:
  Ranges RangesUpTo(uint64_t end) const;

  const RepairTask& task_;
  uint64_t end_offset_ = 0;  // Of the longest target.
  uint32_t next_stream_ = 0;
  Plan plan_;
};

// Source i adds its share of each lost block to the partial sums that it receives, and sends them
// to source `receivers[i]`, which is later than i. `sources.size()` stands for the targets.
Result<Plan> PlanPartialSums(const RepairTask& task, const std::vector<Holder>& sources,
                             const std::vector<size_t>& receivers);

// Partial sums that pass along `path`, and from its last source to the targets.
Result<Plan> PlanPath(const RepairTask& task, const std::vector<Holder>& path);

}  // namespace stripeline
