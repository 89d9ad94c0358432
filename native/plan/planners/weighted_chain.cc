#include <algorithm>
#include <random>
#include <set>
#include <unordered_set>

#include "plan/planners/hop_table.h"
#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

// More than the hops out of all states of 13 survivors that share no link. A harder search gets the
// best path found by then; the first one tried is the greedy one.
constexpr int64_t kMaxTrials = 800'000;
constexpr double kRounding = 1 - 1e-9;
constexpr size_t kNone = -1;

// Grows paths backwards from the targets, fastest link first, and gives up on a path as soon as it
// is no faster than the best so far. Hops that share a link add up on it.
class PathSearch {
 public:
  explicit PathSearch(const RepairProblem& problem)
      : problem_(problem),
        sources_(problem.Interchangeable()),
        table_(problem, sources_),
        hops_into_(sources_.size() + 1),
        on_path_(sources_.size()),
        loads_(table_.limits().size()) {
    std::multiset<std::string> nodes;
    for (const Holder& holder : sources_) nodes.insert(holder.node);
    for (const Target& target : problem.task.targets) nodes.insert({target.node, target.node});
    ListHops(nodes);
    FindTwins(nodes);
  }

  // From the first source to the last. Empty if none was found.
  std::vector<Holder> Run() && {
    Extend(sources_.size(), 0, 0);
    std::vector<Holder> path;
    path.reserve(best_.size());
    for (auto i = best_.rbegin(); i != best_.rend(); ++i) path.push_back(sources_[*i]);
    return path;
  }

 private:
  struct Hop {
    size_t from;
    double seconds;  // By itself.
    // Summed over a path, it tells apart the sets of sources and their use of shared links.
    uint64_t mark;
  };

  // In `nodes`, a node stands once only if it has one source and no target.
  void ListHops(const std::multiset<std::string>& nodes) {
    std::mt19937_64 random;
    std::vector<uint64_t> limit_marks;
    for (const Limit& limit : table_.limits()) {
      limit_marks.push_back(BelongsToRack(limit) || nodes.count(limit.name) > 1 ? random() : 0);
    }
    for (size_t from = 0; from < sources_.size(); ++from) {
      const uint64_t source_mark = random();
      for (size_t to = 0; to <= sources_.size(); ++to) {
        Hop hop{from, 0, source_mark};
        for (const HopTable::Use& use : table_.UsesOf(from, to)) {
          hop.seconds = std::max(hop.seconds, use.seconds);
          hop.mark += limit_marks[use.limit] * std::hash<double>()(use.seconds);
        }
        if (to != from) hops_into_[to].push_back(hop);
      }
    }
    for (std::vector<Hop>& hops : hops_into_) {
      std::stable_sort(hops.begin(), hops.end(),
                       [](const Hop& a, const Hop& b) { return a.seconds < b.seconds; });
    }
  }

  // Sources that no limit tells apart are tried in one order only.
  void FindTwins(std::multiset<std::string> nodes) {
    for (const Limit& limit : table_.limits()) {
      if (limit.kind != Limit::Kind::kPair) continue;
      if (nodes.count(limit.name) == 1) nodes.insert(limit.name);
      if (nodes.count(limit.peer) == 1) nodes.insert(limit.peer);
    }
    std::map<std::pair<std::string, double>, size_t> latest;
    earlier_twin_.assign(sources_.size(), kNone);
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (nodes.count(sources_[i].node) > 1) continue;
      const Topology::Host& host = problem_.topology.HostOf(sources_[i].node);
      const auto [entry, is_first] = latest.try_emplace({host.rack, host.link_rate}, i);
      if (!is_first) earlier_twin_[i] = std::exchange(entry->second, i);
    }
  }

  void Extend(size_t head, double seconds, uint64_t mark) {
    if (path_.size() == problem_.preferred.size()) {
      best_ = path_;
      to_beat_ = seconds * kRounding;
      return;
    }
    if (exhausted_.contains(mark + head) || trials_ > kMaxTrials) return;
    trials_ += std::ssize(sources_);
    for (const Hop& hop : hops_into_[head]) {
      if (hop.seconds >= to_beat_) break;
      const size_t twin = earlier_twin_[hop.from];
      if (on_path_[hop.from] || (twin != kNone && !on_path_[twin])) continue;
      const std::vector<HopTable::Use>& uses = table_.UsesOf(hop.from, head);
      double longer = seconds;
      for (const auto& use : uses) longer = std::max(longer, loads_[use.limit] + use.seconds);
      if (longer >= to_beat_) continue;
      Push(hop.from, uses);
      Extend(hop.from, longer, mark + hop.mark);
      Pop(uses);
      if (seconds >= to_beat_) return;
    }
    // Nothing ahead of this head beats the best, in whatever order its sources were reached.
    exhausted_.insert(mark + head);
  }

  void Push(size_t source, const std::vector<HopTable::Use>& uses) {
    on_path_[source] = true;
    path_.push_back(source);
    for (const auto& use : uses) {
      earlier_loads_.push_back(loads_[use.limit]);
      loads_[use.limit] += use.seconds;
    }
  }

  // Subtracting would leave rounding errors behind.
  void Pop(const std::vector<HopTable::Use>& uses) {
    on_path_[path_.back()] = false;
    path_.pop_back();
    for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
      loads_[use->limit] = earlier_loads_.back();
      earlier_loads_.pop_back();
    }
  }

  const RepairProblem& problem_;
  const std::vector<Holder>& sources_;
  const HopTable table_;
  std::vector<std::vector<Hop>> hops_into_;  // By source, and last for the targets.
  std::vector<size_t> earlier_twin_;

  std::vector<size_t> path_;
  std::vector<bool> on_path_;
  std::vector<double> loads_;  // By limit.
  std::vector<double> earlier_loads_;
  std::unordered_set<uint64_t> exhausted_;
  int64_t trials_ = 0;
  std::vector<size_t> best_;
  double to_beat_ = kUnlimited;
};

}  // namespace

Result<Plan> PlanWeightedChain(const RepairProblem& problem) {
  const std::vector<Holder> path = PathSearch(problem).Run();
  return PlanPath(problem.task, path.empty() ? problem.preferred : path);
}

}  // namespace stripeline
