// The parts that all repair plans share. In them, a step's position is the offset in the block.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "plan/repair.h"

namespace stripeline {

// A stable sort that works out each key once.
template <typename Item, typename Key>
void SortByKey(std::vector<Item>& items, Key key) {
  std::vector<std::pair<decltype(key(items.front())), size_t>> order;
  order.reserve(items.size());
  for (const Item& item : items) order.emplace_back(key(item), order.size());
  std::sort(order.begin(), order.end());
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& entry : order) sorted.push_back(std::move(items[entry.second]));
  items = std::move(sorted);
}

// The first item with the least key, or the end if there is none.
template <typename Item, typename Key>
auto LeastByKey(std::vector<Item>& items, Key key) {
  auto least = items.begin();
  decltype(key(*least)) least_key{};
  for (auto item = items.begin(); item != items.end(); ++item) {
    const auto item_key = key(*item);
    if (item != items.begin() && least_key <= item_key) continue;
    least = item;
    least_key = item_key;
  }
  return least;
}

bool Holds(const std::vector<Holder>& holders, int index);

// The first copy of each survivor that has bytes, in order of preference.
std::vector<Holder> UsableSurvivors(const RepairTask& task);

// The earliest of `candidates` that determine the targets. kUnrecoverable if none do.
Result<std::vector<Holder>> FirstSufficient(std::vector<Holder> candidates, const RepairTask& task);

// The most preferred survivors that determine the targets. kUnrecoverable if none do.
Result<std::vector<Holder>> PreferredSources(const RepairTask& task);

// Keeps the order, except that much shorter blocks go first, those of one node become neighbours,
// and those on a target's node go last. Each saves bytes.
std::vector<Holder> OrderForPath(const std::vector<Holder>& sources, const RepairTask& task);

// One row for each target, one column for each source.
Result<Matrix> DecoderFor(const RepairTask& task, const std::vector<Holder>& sources);

// Makes `sums` inputs of `step`. Returns the row that adds them to a multiple of its input 0.
Row AddSums(Step& step, uint8_t coefficient, std::vector<Input> sums);

// Collects the steps of one plan. Senders must be added before their receivers.
class RepairBuilder {
 public:
  // `task` is valid, and outlives the builder.
  explicit RepairBuilder(const RepairTask& task);

  // The part of block `index` that the repair concerns. It may be empty.
  Ranges RangesOf(int index) const;
  // From the resume offset to `end`.
  Ranges RangesUpTo(uint64_t end) const;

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
  const RepairTask& task_;
  const uint64_t end_offset_;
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
