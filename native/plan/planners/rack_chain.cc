#include <algorithm>
#include <map>
#include <tuple>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

struct Rack {
  int targets = 0;
  int survivors = 0;
  size_t first_survivor = 0;

  // A target's rack costs no extra crossing, and after it the fullest racks need the fewest.
  bool Precedes(const Rack& other) const {
    return std::tie(other.targets, other.survivors, first_survivor) <
           std::tie(targets, survivors, other.first_survivor);
  }
};

}  // namespace

Result<Plan> PlanRackChain(const RepairTask& task, const Topology& topology) {
  std::map<std::string, Rack> racks;
  const auto rack_of = [&](const auto& block) -> Rack& {
    return racks[topology.HostOf(block.node).rack];
  };
  std::vector<Holder> survivors = UsableSurvivors(task);
  for (size_t i = 0; i < survivors.size(); ++i) {
    Rack& rack = rack_of(survivors[i]);
    if (rack.survivors++ == 0) rack.first_survivor = i;
  }
  for (const Target& target : task.targets) ++rack_of(target).targets;
  // Only the rack where the chain ends is free: any other target's is one more to pass through.
  const auto home = std::min_element(racks.begin(), racks.end(), [](const auto& a, const auto& b) {
    return a.second.Precedes(b.second);
  });
  for (auto& [name, rack] : racks) rack.targets = name == home->first ? 1 : 0;

  const auto nearer = [&](const Holder& a, const Holder& b) {
    return rack_of(a).Precedes(rack_of(b));
  };
  std::stable_sort(survivors.begin(), survivors.end(), nearer);
  SL_ASSIGN(const std::vector<Holder> sources, FirstSufficient(survivors, task));
  std::vector<Holder> path = OrderForPath(sources, task);
  std::stable_sort(path.begin(), path.end(),
                   [&](const Holder& a, const Holder& b) { return nearer(b, a); });
  return PlanPath(task, path);
}

}  // namespace stripeline
