#include <algorithm>
#include <tuple>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

struct Rack {
  const std::string* name = nullptr;
  int targets = 0;
  std::vector<Holder> holders;
};

// The chain ends in the first. That rack costs no crossing, and after it the fullest racks need the
// fewest. The rack of any other target is one more to pass through.
std::vector<Rack> RacksByMerit(const RepairProblem& problem) {
  std::vector<Rack> racks;
  const auto rack_of = [&](const std::string& node) -> Rack& {
    const std::string& name = problem.topology.HostOf(node).rack;
    const auto found = std::find_if(racks.begin(), racks.end(),
                                    [&name](const Rack& rack) { return *rack.name == name; });
    return found != racks.end() ? *found : racks.emplace_back(Rack{&name});
  };
  for (const Holder& holder : problem.candidates) rack_of(holder.node).holders.push_back(holder);
  for (const Target& target : problem.task.targets) ++rack_of(target.node).targets;

  const std::string* home = LeastByKey(racks, [](const Rack& rack) {
                              return std::pair(-rack.targets, -std::ssize(rack.holders));
                            })->name;
  SortByKey(racks, [&](const Rack& rack) {
    return std::tuple(rack.name != home, -std::ssize(rack.holders),
                      problem.Wait(Limit::Kind::kUplinkIn, *rack.name) +
                          problem.Wait(Limit::Kind::kUplinkOut, *rack.name));
  });
  return racks;
}

// The head of a chain receives nothing, so that place goes to the busiest receiver.
void ChooseHead(const RepairProblem& problem, std::vector<Rack>& racks_in_order) {
  const Rack* home = &racks_in_order.back();
  const auto rack = LeastByKey(racks_in_order, [&](const Rack& each) {
    return std::pair(&each == home, -problem.Wait(Limit::Kind::kUplinkIn, *each.name));
  });
  std::rotate(racks_in_order.begin(), rack, rack + 1);
  std::vector<Holder>& holders = racks_in_order.front().holders;
  const auto node = LeastByKey(holders, [&](const Holder& holder) {
    return -problem.Wait(Limit::Kind::kLinkIn, holder.node);
  });
  if (node != holders.end()) std::rotate(holders.begin(), node, node + 1);
}

}  // namespace

Result<Plan> PlanRackChain(const RepairProblem& problem) {
  std::vector<Rack> racks = RacksByMerit(problem);
  std::vector<Holder> path;
  path.reserve(problem.candidates.size());
  for (const Rack& rack : racks) path.insert(path.end(), rack.holders.begin(), rack.holders.end());
  SL_ASSIGN(const std::vector<Holder> sources, FirstSufficient(path, problem.task));

  for (Rack& rack : racks) {
    std::erase_if(rack.holders,
                  [&](const Holder& holder) { return !Holds(sources, holder.index); });
  }
  const std::string* home = racks.front().name;
  std::erase_if(racks, [&](const Rack& rack) { return rack.holders.empty() && rack.name != home; });
  std::reverse(racks.begin(), racks.end());
  ChooseHead(problem, racks);

  path.clear();
  for (Rack& rack : racks) {
    if (rack.holders.size() > 1) rack.holders = OrderForPath(rack.holders, problem.task);
    path.insert(path.end(), rack.holders.begin(), rack.holders.end());
  }
  return PlanPath(problem.task, path);
}

}  // namespace stripeline
