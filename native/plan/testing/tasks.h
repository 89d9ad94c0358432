#pragma once

#include "coding/testing/groups.h"
#include "plan/repair.h"

namespace stripeline {

// Survivor i is on node "si", and the target of block i on node "ti".
inline RepairTask TaskToRebuild(const Stripe& stripe, const Indices& lost) {
  RepairTask task{.group = {"plain", "pool", -1024, 7, stripe}};
  for (const int index : SurvivorsOf(stripe, lost)) {
    task.survivors.push_back({index, fmt::format("s{}", index)});
  }
  for (const int index : lost) task.targets.push_back({index, fmt::format("t{}", index)});
  return task;
}

inline std::vector<std::string> NodesIn(const RepairTask& task) {
  std::vector<std::string> nodes;
  nodes.reserve(task.survivors.size() + task.targets.size());
  for (const Holder& holder : task.survivors) nodes.push_back(holder.node);
  for (const Target& target : task.targets) nodes.push_back(target.node);
  return nodes;
}

inline Topology RandomTopology(const RepairTask& task, std::mt19937& random) {
  const auto rate = [&random] { return 1e6 * static_cast<double>(1 + random() % 100); };
  const uint32_t racks = 1 + random() % 4;
  Topology topology{.default_uplink_rate = 2 * rate()};
  for (const std::string& from : NodesIn(task)) {
    topology.hosts[from] = {fmt::format("/r{}", random() % racks), 3 * rate()};
    for (const std::string& to : NodesIn(task)) topology.pair_rates[{from, to}] = rate();
  }
  for (uint32_t pairs = random() % 2 * racks * racks; pairs > 0; --pairs) {
    topology.rack_pair_rates[{fmt::format("/r{}", pairs % racks),
                              fmt::format("/r{}", random() % racks)}] = 2 * rate();
  }
  return topology;
}

}  // namespace stripeline
