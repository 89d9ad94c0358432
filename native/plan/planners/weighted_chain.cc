#include <algorithm>
#include <random>
#include <set>
#include <unordered_set>

#include "plan/planners/hop_table.h"
#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

// More than there are states for 13 survivors whose hops share no link. A harder search gets the
// best path found by then; the first one tried is the greedy one.
constexpr int kMaxVisits = 60'000;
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
        loads_((sources_.size() + 1) * table_.limits().size()) {
    std::multiset<std::string> nodes;
    for (const Holder& holder : sources_) nodes.insert(holder.node);
    for (const Target& target : problem.task.targets) nodes.insert({target.node, target.node});
    ListHops(nodes);
    FindTwins(nodes);
  }

  // From the first source to the last. Empty if none was found.
  std::vector<Holder> Run() && {
    Extend(sources_.size(), 0, 0);
    return std::move(best_);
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
    if (path_.size() == problem_.preferred.size()) return Consider(seconds);
    if (exhausted_.contains(mark + head) || ++visits_ > kMaxVisits) return;
    for (const Hop& hop : hops_into_[head]) {
      if (hop.seconds >= to_beat_) break;
      const size_t twin = earlier_twin_[hop.from];
      if (on_path_[hop.from] || (twin != kNone && !on_path_[twin])) continue;
      const double longer = std::max(seconds, LoadNextDepth(hop.from, head));
      if (longer >= to_beat_) continue;
      on_path_[hop.from] = true;
      path_.push_back(hop.from);
      Extend(hop.from, longer, mark + hop.mark);
      path_.pop_back();
      on_path_[hop.from] = false;
      if (seconds >= to_beat_) return;
    }
    // Nothing ahead of this head beats the best, in whatever order its sources were reached.
    exhausted_.insert(mark + head);
  }

  // Returns the seconds on the busiest limit of the hop.
  double LoadNextDepth(size_t from, size_t to) {
    const size_t count = table_.limits().size();
    const double* now = loads_.data() + path_.size() * count;
    double* next = std::copy_n(now, count, loads_.data() + (path_.size() + 1) * count) - count;
    double busiest = 0;
    for (const HopTable::Use& use : table_.UsesOf(from, to)) {
      busiest = std::max(busiest, next[use.limit] += use.seconds);
    }
    return busiest;
  }

  void Consider(double seconds) {
    std::vector<Holder> path;
    path.reserve(path_.size());
    for (auto i = path_.rbegin(); i != path_.rend(); ++i) path.push_back(sources_[*i]);
    if (!DecoderFor(problem_.task, path).ok()) return;
    best_ = std::move(path);
    to_beat_ = seconds * kRounding;
  }

  const RepairProblem& problem_;
  const std::vector<Holder>& sources_;
  const HopTable table_;
  std::vector<std::vector<Hop>> hops_into_;  // By source, and last for the targets.
  std::vector<size_t> earlier_twin_;

  std::vector<size_t> path_;
  std::vector<bool> on_path_;
  std::vector<double> loads_;  // By depth, then by limit.
  std::unordered_set<uint64_t> exhausted_;
  int visits_ = 0;
  std::vector<Holder> best_;
  double to_beat_ = kUnlimited;
};

}  // namespace

Result<Plan> PlanWeightedChain(const RepairProblem& problem) {
  const std::vector<Holder> path = PathSearch(problem).Run();
  return PlanPath(problem.task, path.empty() ? problem.preferred : path);
}

}  // namespace stripeline
