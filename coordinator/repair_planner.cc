#include "coordinator/repair_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "wire/convert.h"

namespace stripeline::coordinator {
namespace {

constexpr std::string_view kDefaultScheme = "auto";

// How likely a survivor is to deliver its block, best first.
enum class Standing { kServing, kDoubtful, kDead };

Result<RepairTask> DecodeTask(const wire::PlanRepairRequest& request) {
  SL_ASSIGN(RepairTask task, Decode(request.task()));
  task.max_spares = static_cast<int>(std::min<size_t>(request.max_spares(), task.survivors.size()));
  if (request.slice_bytes() != 0) task.slice_bytes = request.slice_bytes();
  return task;
}

std::vector<std::string> NodeIdsOf(const RepairTask& task) {
  std::vector<std::string> ids;
  ids.reserve(task.survivors.size() + task.targets.size());
  for (const Holder& survivor : task.survivors) ids.push_back(survivor.node);
  for (const Target& target : task.targets) ids.push_back(target.node);
  return ids;
}

// Serving helpers come first, the least recently used first among them. A dead one may be cut off
// from the coordinator alone, so it stays, last, if the cross-check could have need of it.
std::vector<Holder> RankSurvivors(const RepairTask& task, const NodeViews& nodes, bool held) {
  const auto rank = [&](const Holder& survivor) -> std::pair<Standing, uint64_t> {
    const auto found = nodes.find(survivor.node);
    if (found == nodes.end()) return {Standing::kDoubtful, 0};
    const NodeView& node = found->second;
    if (node.liveness == Liveness::kDead) return {Standing::kDead, node.last_use};
    const bool serving =
        node.liveness == Liveness::kAlive && (node.serves_hdfs || task.group.store != "hdfs");
    return {serving ? Standing::kServing : Standing::kDoubtful, node.last_use};
  };
  std::vector<Holder> ranked = task.survivors;
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](const Holder& a, const Holder& b) { return rank(a) < rank(b); });
  std::vector<Holder> living = ranked;
  std::erase_if(living, [&](const Holder& each) { return rank(each).first == Standing::kDead; });
  return living.size() == ranked.size() || held || !LeaveASpare(living, task) ? ranked : living;
}

// The nodes whose blocks go into the result, in the order of `survivors`. Spares are left out.
std::vector<std::string> SourcesOf(const Plan& plan, const std::vector<Holder>& survivors) {
  std::set<std::string> readers;
  for (const Step& step : plan.steps) {
    for (const Input& input : step.inputs) {
      if (!step.optional && std::holds_alternative<BlockRead>(input.from))
        readers.insert(step.node);
    }
  }
  std::vector<std::string> sources;
  for (const Holder& survivor : survivors) {
    if (readers.erase(survivor.node) > 0) sources.push_back(survivor.node);
  }
  return sources;
}

// The task's own racks come from the file system, so they outrank those in helpers' settings.
Topology TopologyFor(const wire::RepairTask& message, const NodeViews& nodes) {
  Topology topology = TopologyOf(message);
  for (const auto& [id, node] : nodes) {
    if (!node.rack.empty() && topology.HostOf(id).rack == topology.default_host.rack) {
      topology.hosts[id].rack = node.rack;
    }
  }
  return topology;
}

}  // namespace

Result<wire::PlanRepairReply> RepairPlanner::Plan(const wire::PlanRepairRequest& request) {
  SL_ASSIGN(RepairTask task, DecodeTask(request));
  const std::string_view scheme =
      request.scheme().empty() ? kDefaultScheme : std::string_view(request.scheme());

  const std::optional<wire::HeldGroup> record = cluster_.HeldRecord(task.group.Name());
  std::unique_lock lock(mutex_);
  const NodeViews nodes = cluster_.Locate(NodeIdsOf(task));
  task.survivors = RankSurvivors(task, nodes, record && !record->released());
  Topology topology = TopologyFor(request.task(), nodes);
  links_.FillRates(nodes, topology);
  SL_ASSIGN(const stripeline::Plan plan, PlanRepair(scheme, task, topology));
  const std::vector<std::string> sources = SourcesOf(plan, task.survivors);
  cluster_.MarkUsed(sources);
  lock.unlock();

  wire::PlanRepairReply reply;
  *reply.mutable_plan() = Encode(plan);
  for (const auto& [id, view] : nodes) {
    wire::Node& node = *reply.add_nodes();
    node.set_id(id);
    node.set_helper_address(view.address);
  }
  if (record) *reply.mutable_held() = *record;
  Log(LogLevel::kDebug, "planned {} as a {} from {}", task.group.Name(), plan.scheme,
      fmt::join(sources, ", "));
  return reply;
}

}  // namespace stripeline::coordinator
