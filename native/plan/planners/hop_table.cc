#include "plan/planners/hop_table.h"

#include <algorithm>
#include <unordered_map>

#include "plan/planners/repair_builder.h"

namespace stripeline {

HopTable::HopTable(const RepairProblem& problem, const std::vector<Holder>& sources)
    : source_count_(sources.size()), uses_(sources.size() * (sources.size() + 1)) {
  struct Known {
    size_t number;
    double rate;
  };
  std::unordered_map<Limit, Known, Limit::Hash> known;
  const auto add = [&](std::vector<Use>& uses, const Limit& limit, uint64_t bytes) {
    auto found = known.find(limit);
    if (found == known.end()) {
      found = known.emplace(limit, Known{limits_.size(), RateOf(limit, problem.topology)}).first;
      limits_.push_back(limit);
    }
    const Known entry = found->second;
    if (entry.rate == kUnlimited) return;
    auto use = std::find_if(uses.begin(), uses.end(),
                            [&entry](const Use& each) { return each.limit == entry.number; });
    if (use == uses.end()) use = uses.insert(use, {entry.number, 0});
    use->seconds += static_cast<double>(bytes) / entry.rate;
  };
  const auto send = [&](size_t from, size_t to, const std::string& node, uint64_t bytes) {
    std::vector<Use>& uses = uses_[from * (source_count_ + 1) + to];
    uses.reserve(4);
    ForEachLimit(sources[from].node, node, problem.topology,
                 [&](const Limit& limit) { add(uses, limit, bytes); });
  };

  const RepairBuilder ranges(problem.task);
  for (size_t from = 0; from < source_count_; ++from) {
    uint64_t all_bytes = 0;
    for (const Target& target : problem.task.targets) {
      const uint64_t bytes = TotalBytes(ranges.RangesOf(target.index));
      send(from, source_count_, target.node, bytes);
      all_bytes += bytes;
    }
    for (size_t to = 0; to < source_count_; ++to) send(from, to, sources[to].node, all_bytes);
  }
}

}  // namespace stripeline
