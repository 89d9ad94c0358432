#include <algorithm>
#include <numeric>
#include <tuple>

#include "plan/planners/planners.h"
#include "plan/planners/split_builder.h"

namespace stripeline {
namespace {

struct Rack {
  const std::string* name = nullptr;
  int targets = 0;
  std::vector<Holder> holders;
};

// With several lost blocks, a small rack of targets may be worth more than a large one of none.
// Moves the racks that hold enough sources with the fewest crossings to the front.
void PutCheapestFirst(const RepairProblem& problem, std::vector<Rack>& racks) {
  struct Choice {
    size_t crossings = SIZE_MAX;
    std::vector<const std::string*> racks;
  };
  const size_t needed = problem.preferred.size();
  std::vector<Choice> by_sources(needed + 1);
  by_sources.front().crossings = 0;
  for (const Rack& rack : racks) {
    for (size_t have = needed; have-- > 0 && !rack.holders.empty();) {
      const Choice& from = by_sources[have];
      if (from.crossings == SIZE_MAX) continue;
      const size_t crossings = from.crossings + problem.task.targets.size() - rack.targets;
      Choice& to = by_sources[std::min(needed, have + rack.holders.size())];
      if (crossings >= to.crossings) continue;
      to = {crossings, from.racks};
      to.racks.push_back(rack.name);
    }
  }
  const std::vector<const std::string*>& chosen = by_sources.back().racks;
  std::stable_partition(racks.begin(), racks.end(), [&chosen](const Rack& rack) {
    return std::find(chosen.begin(), chosen.end(), rack.name) != chosen.end();
  });
}

// A target's rack saves a crossing, and after that the fullest racks need the fewest.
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

  SortByKey(racks, [&](const Rack& rack) {
    return std::tuple(-rack.targets, -std::ssize(rack.holders),
                      problem.Wait(Limit::Kind::kUplinkIn, *rack.name) +
                          problem.Wait(Limit::Kind::kUplinkOut, *rack.name));
  });
  if (problem.task.targets.size() > 1) PutCheapestFirst(problem, racks);
  return racks;
}

// The head of a chain receives nothing, so that place goes to the busiest receiver.
void ChooseHead(const RepairProblem& problem, std::vector<Rack>& racks_in_order) {
  const auto rack = LeastByKey(racks_in_order, [&](const Rack& each) {
    return std::pair(each.targets, -problem.Wait(Limit::Kind::kUplinkIn, *each.name));
  });
  std::rotate(racks_in_order.begin(), rack, rack + 1);
  std::vector<Holder>& holders = racks_in_order.front().holders;
  const auto node = LeastByKey(holders, [&](const Holder& holder) {
    return -problem.Wait(Limit::Kind::kLinkIn, holder.node);
  });
  std::rotate(holders.begin(), node, node + 1);
}

// A chain for each lost block, through the same sources, that ends in its own target's rack.
Result<Plan> PlanChainForEach(const RepairProblem& problem, const std::vector<Holder>& path) {
  const RepairTask& task = problem.task;
  SL_ASSIGN(const Matrix decoder, DecoderFor(task, path));
  SplitBuilder builder(task, path, 1);
  for (size_t t = 0; t < task.targets.size(); ++t) {
    const std::string& home = problem.topology.HostOf(task.targets[t].node).rack;
    std::vector<size_t> order(path.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](size_t i) {
      return problem.topology.HostOf(path[i].node).rack != home;
    });
    std::vector<Input> sum;
    for (const size_t i : order) {
      Step step{.node = path[i].node,
                .inputs = {builder.Share(i, builder.PartOf(path[i].index, 0))}};
      Row row = AddSums(step, decoder[t][i], std::move(sum));
      sum = {builder.Send(step, std::move(row), builder.PartOf(task.targets[t].index, 0))};
      builder.Add(std::move(step));
    }
    builder.Deliver(t, std::move(sum.front()));
  }
  return std::move(builder).Finish();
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
  std::erase_if(racks, [](const Rack& rack) { return rack.holders.empty(); });
  std::reverse(racks.begin(), racks.end());
  const auto homes = std::stable_partition(racks.begin(), racks.end(),
                                           [](const Rack& rack) { return rack.targets == 0; });
  const bool ends_apart =
      racks.end() - homes > 1 && sources.size() * (problem.task.targets.size() + 1) < kMaxSteps / 2;
  ChooseHead(problem, racks);

  path.clear();
  for (Rack& rack : racks) {
    if (rack.holders.size() > 1) rack.holders = OrderForPath(rack.holders, problem.task);
    path.insert(path.end(), rack.holders.begin(), rack.holders.end());
  }
  return ends_apart ? PlanChainForEach(problem, path) : PlanPath(problem.task, path);
}

}  // namespace stripeline
