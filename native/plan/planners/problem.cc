#include "plan/planners/problem.h"

#include <algorithm>

#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

// Where not every set of sources serves, the searches keep to one set. So it avoids these hosts.
void DemoteSlowHosts(std::vector<Holder>& survivors, const Topology& topology) {
  constexpr double kSlowShare = 0.25;
  const auto rate = [&](const Holder& holder) { return topology.HostOf(holder.node).link_rate; };
  std::vector<Holder> by_rate = survivors;
  SortByKey(by_rate, rate);
  const double slow = kSlowShare * rate(by_rate[by_rate.size() / 2]);
  for (Holder& holder : survivors) holder.last_resort |= rate(holder) < slow;
}

}  // namespace

Result<RepairProblem> RepairProblem::Make(const RepairTask& task, const Topology& topology,
                                          const Load& backlog) {
  SL_TRY(ValidateTaskShape(task));
  RepairProblem problem{topology, backlog, task};
  std::vector<Holder>& survivors = problem.task.survivors = UsableSurvivors(task);
  problem.reads_all = std::ssize(survivors) - task.group.stripe.stored_data_units() <=
                      static_cast<ptrdiff_t>(task.max_spares);
  if (!task.group.stripe.IsMds() && !survivors.empty()) DemoteSlowHosts(survivors, topology);
  // Last resorts keep their order, which says how bad each is.
  SortByKey(survivors, [&problem](const Holder& holder) {
    return holder.last_resort ? kUnlimited : problem.WaitAt(holder.node);
  });

  auto end = std::find_if(survivors.begin(), survivors.end(),
                          [](const Holder& holder) { return holder.last_resort; });
  for (;; ++end) {
    problem.candidates.assign(survivors.begin(), end);
    Result<std::vector<Holder>> sources = FirstSufficient(problem.candidates, task);
    if (sources.ok()) {
      problem.preferred = *std::move(sources);
      // From here on their order only picks the spares, which use a disk and no link.
      if (problem.reads_all) return problem;
      SortByKey(survivors, [&problem](const Holder& holder) {
        return holder.last_resort ? kUnlimited : problem.Wait(Limit::Kind::kDisk, holder.node);
      });
      return problem;
    }
    if (end == survivors.end()) return sources.error();
  }
}

double RepairProblem::Wait(Limit::Kind kind, const std::string& name) const {
  if (backlog.empty()) return 0;
  const auto found = backlog.find({kind, name});
  if (found == backlog.end()) return 0;
  // A limit of unknown rate should still carry an even share.
  const double rate = RateOf(found->first, topology);
  return static_cast<double>(found->second) /
         (rate == kUnlimited ? topology.default_host.link_rate : rate);
}

double RepairProblem::WaitAt(const std::string& node) const {
  return Wait(Limit::Kind::kLinkIn, node) + Wait(Limit::Kind::kLinkOut, node) +
         (reads_all ? 0 : Wait(Limit::Kind::kDisk, node));
}

Result<std::vector<Holder>> RepairProblem::BestConnected() const {
  std::vector<Holder> order = Interchangeable();
  SortByKey(order, [this](const Holder& holder) {
    double rate = topology.HostOf(holder.node).link_rate;
    for (const Target& target : task.targets) {
      rate = std::min(rate, topology.RateBetween(holder.node, target.node));
    }
    return -rate;
  });
  return FirstSufficient(std::move(order), task);
}

const std::vector<Holder>& RepairProblem::Interchangeable() const {
  return task.group.stripe.IsMds() ? candidates : preferred;
}

}  // namespace stripeline
