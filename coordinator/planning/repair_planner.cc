#include "coordinator/planning/repair_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "plan/checksum_spare.h"
#include "plan/choice.h"
#include "plan/priority.h"
#include "wire/convert.h"

namespace stripeline::coordinator {
namespace {

constexpr Metrics::Series kWaits{"stripeline_coordinator_repair_waits_total",
                                 "Requests for a plan that were told to wait."};
constexpr Metrics::Series kSlowNodes{"stripeline_coordinator_slow_helpers",
                                     "Helpers that lately held a plan back."};
constexpr Metrics::Series kSlowDisks{"stripeline_coordinator_slow_disks",
                                     "Helpers that have a slow disk."};

constexpr Millis kStragglerMemory = std::chrono::minutes(1);
constexpr Millis kSlowDiskMemory{2500};  // Each heartbeat renews it.
constexpr double kSlowDiskRate = Scheduler::kSlowDiskRate;
// A disk is busy with this much of other repairs' work ahead of it.
constexpr uint64_t kBusyDiskBytes = 16 * kMiB;

// Links this fast can carry a second sum for each block that slow disks deliver.
constexpr double kRoomyLinkRate = 4 * kSlowDiskRate;

// How likely a survivor is to deliver its block, best first.
enum class Standing { kServing, kSlow, kDoubtful, kDead };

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

Scheduler::Patience PatienceOf(const wire::PlanRepairRequest& request) {
  switch (request.patience()) {
    case wire::PlanRepairRequest::PATIENCE_FOR_CAPS:
      return Scheduler::Patience::kForCaps;
    case wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS:
      return Scheduler::Patience::kForBusyLinks;
    default:
      return Scheduler::Patience::kNone;
  }
}

// Serving helpers come first, the least recently used first among them. A dead one may be cut off
// from the coordinator alone, so it stays, last, if the cross-check could have need of it.
std::vector<Holder> RankSurvivors(const RepairTask& task, const NodeViews& nodes,
                                  const SlowNodes& stragglers, bool held) {
  const auto rank = [&](const Holder& survivor) -> std::pair<Standing, uint64_t> {
    const auto found = nodes.find(survivor.node);
    if (found == nodes.end()) return {Standing::kDoubtful, 0};
    const NodeView& node = found->second;
    if (node.liveness == Liveness::kDead) return {Standing::kDead, node.last_use};
    const bool serving =
        node.liveness == Liveness::kAlive && (node.lends_blocks || task.group.store == "plain");
    if (!serving) return {Standing::kDoubtful, node.last_use};
    const bool slow = survivor.last_resort || stragglers.Contains(node.helper);
    return {slow ? Standing::kSlow : Standing::kServing, node.last_use};
  };
  std::vector<Holder> ranked = task.survivors;
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](const Holder& a, const Holder& b) { return rank(a) < rank(b); });
  for (Holder& holder : ranked) holder.last_resort = rank(holder).first != Standing::kServing;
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
  const std::optional<wire::HeldGroup> record = cluster_.HeldRecord(task.group.Name());
  NodeViews nodes;
  SL_ASSIGN(const Scheduler::Turn turn,
            Schedule(request, std::move(task), record && !record->released(), nodes));

  wire::PlanRepairReply reply;
  if (!turn.plan) {
    metrics_.Count(kWaits);
    reply.set_wait_ms(turn.wait.count());
    return reply;
  }
  *reply.mutable_plan() = Encode(*turn.plan);
  reply.set_pace(turn.pace);
  for (const auto& [id, view] : nodes) {
    wire::Node& node = *reply.add_nodes();
    node.set_id(id);
    node.set_helper_address(view.address);
  }
  if (record) *reply.mutable_held() = *record;
  return reply;
}

Result<Scheduler::Turn> RepairPlanner::Schedule(const wire::PlanRepairRequest& request,
                                                RepairTask task, bool held, NodeViews& nodes) {
  const std::lock_guard lock(mutex_);
  nodes = cluster_.Locate(NodeIdsOf(task));
  // The NameNode goes on listing a dead node's blocks for ten minutes.
  const size_t dead = std::count_if(task.survivors.begin(), task.survivors.end(), [&](auto& each) {
    return nodes.contains(each.node) && nodes.at(each.node).liveness == Liveness::kDead;
  });
  const Scheduler::Request ask{request.ticket(), AfterLosses(request.priority(), dead),
                               PatienceOf(request),
                               request.scheme().empty() ? kAutoScheme : request.scheme()};
  task.survivors = RankSurvivors(task, nodes, stragglers_, held);
  Topology topology = TopologyFor(request.task(), nodes);
  links_.FillRates(nodes, topology);
  const bool may_save_reads = ask.patience != Scheduler::Patience::kNone && !held;
  const std::optional<Holder> unread =
      may_save_reads ? TakeSpareToLeaveUnread(nodes, topology, task) : std::nullopt;
  WeighSlowDisks(nodes, task, topology);
  // One spare finds a wrong source, unless the code has local groups. The helper then asks again,
  // with no patience, for all that it takes to name it.
  if (may_save_reads && task.group.stripe.IsMds() && DisksAreBusy(task, topology)) {
    task.max_spares = std::min(task.max_spares, 1);
  }
  SL_ASSIGN(Scheduler::Turn turn, scheduler_.Ask(ask, task, std::move(topology), Clock::now()));
  if (!turn.plan) return turn;
  if (unread) CheckSpareByChecksums(task.group, *unread, *turn.plan);
  const std::vector<std::string> sources = SourcesOf(*turn.plan, task.survivors);
  cluster_.MarkUsed(sources);
  Log(LogLevel::kDebug, "planned {} as a {} from {}", task.group.Name(), turn.plan->scheme,
      fmt::join(sources, ", "));
  return turn;
}

std::optional<Holder> RepairPlanner::TakeSpareToLeaveUnread(const NodeViews& nodes,
                                                            const Topology& topology,
                                                            RepairTask& task) const {
  if (scheduler_.rack_cap() != kUnlimited || task.max_spares == 0 || !ValidateTask(task).ok())
    return std::nullopt;
  std::optional<Holder> spare;
  uint64_t most_bytes = 0;
  int serving = 0;
  int fast = 0;
  for (const Holder& holder : task.survivors) {
    if (holder.last_resort || !task.group.stripe.Stores(holder.index)) continue;
    if (topology.RateBetween(holder.node, task.targets.front().node) < kRoomyLinkRate) {
      return std::nullopt;
    }
    ++serving;
    if (!slow_disks_.Contains(nodes.at(holder.node).helper)) {
      ++fast;
      continue;
    }
    const auto found = scheduler_.backlog().find({Limit::Kind::kDisk, holder.node});
    const uint64_t bytes = found == scheduler_.backlog().end() ? 0 : found->second;
    if (bytes < most_bytes) continue;
    most_bytes = bytes;
    spare = holder;
  }
  const int sources = task.group.stripe.stored_data_units();
  // QFS has checksums of another kind, which no plan computes.
  if (!spare || task.group.store == "qfs" || fast > sources || serving <= sources)
    return std::nullopt;
  std::optional<RepairTask> wider = WithSpareAsTarget(task, *spare);
  if (!wider || !ValidateTask(*wider).ok()) return std::nullopt;
  task = *std::move(wider);
  return spare;
}

void RepairPlanner::WeighSlowDisks(const NodeViews& nodes, RepairTask& task,
                                   Topology& topology) const {
  const auto slow_down = [&topology](const std::string& id) {
    double& rate = topology.hosts.try_emplace(id, topology.default_host).first->second.disk_rate;
    rate = std::min(rate, kSlowDiskRate);
  };
  for (const auto& [id, node] : nodes) {
    if (slow_disks_.Contains(node.helper)) slow_down(id);
  }
  const auto is_slow = [&topology](const Holder& holder) {
    return topology.HostOf(holder.node).disk_rate <= kSlowDiskRate;
  };
  if (std::none_of(task.survivors.begin(), task.survivors.end(), is_slow)) return;
  RepairTask others = task;
  std::erase_if(others.survivors, [&](auto& each) { return each.last_resort || is_slow(each); });
  if (!ValidateTask(others).ok()) {
    // Disks are the limit, though some may not have said so yet. Backlogs alone should decide.
    for (const Holder& holder : task.survivors) slow_down(holder.node);
    return;
  }
  std::stable_partition(task.survivors.begin(), task.survivors.end(),
                        [&](const Holder& each) { return !each.last_resort && !is_slow(each); });
  for (Holder& holder : task.survivors) holder.last_resort |= is_slow(holder);
}

bool RepairPlanner::DisksAreBusy(const RepairTask& task, const Topology& topology) const {
  const Load& backlog = scheduler_.backlog();
  return std::any_of(task.survivors.begin(), task.survivors.end(), [&](const Holder& holder) {
    const auto found = backlog.find({Limit::Kind::kDisk, holder.node});
    return topology.HostOf(holder.node).disk_rate <= kSlowDiskRate ||
           (found != backlog.end() && found->second >= kBusyDiskBytes);
  });
}

void RepairPlanner::Hear(const wire::HeartbeatRequest& heartbeat) {
  const wire::News& news = heartbeat.news();
  if (heartbeat.running().empty() && !heartbeat.slow_disk() && news.ByteSizeLong() == 0) return;
  const NodeViews stragglers =
      cluster_.Locate({news.stragglers().begin(), news.stragglers().end()});
  const TimePoint now = Clock::now();
  const std::lock_guard lock(mutex_);
  for (const wire::RunningRepair& repair : heartbeat.running()) {
    const auto total = static_cast<double>(std::max<uint64_t>(repair.total_bytes(), 1));
    scheduler_.Advance(repair.ticket(), static_cast<double>(repair.done_bytes()) / total, now);
  }
  for (const uint64_t ticket : news.ended_tickets()) scheduler_.End(ticket);
  for (const auto& [id, node] : stragglers) stragglers_.Add(node.helper, now + kStragglerMemory);
  if (heartbeat.slow_disk()) slow_disks_.Add(heartbeat.helper().name(), now + kSlowDiskMemory);
}

void RepairPlanner::SetRackCap(double rack_cap) {
  const std::lock_guard lock(mutex_);
  scheduler_.SetRackCap(rack_cap);
}

double RepairPlanner::rack_cap() {
  const std::lock_guard lock(mutex_);
  return scheduler_.rack_cap();
}

void RepairPlanner::Sweep(TimePoint now) {
  const std::lock_guard lock(mutex_);
  scheduler_.Expire(now);
  stragglers_.Expire(now);
  slow_disks_.Expire(now);
  metrics_.Set(kSlowNodes, static_cast<double>(stragglers_.size()));
  metrics_.Set(kSlowDisks, static_cast<double>(slow_disks_.size()));
}

}  // namespace stripeline::coordinator
