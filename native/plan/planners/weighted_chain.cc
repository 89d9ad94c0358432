#include <algorithm>
#include <bitset>
#include <unordered_set>

#include "plan/planners/planners.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

// More than there are states for 13 survivors, so the answer is exact up to RS-10-4. A wider code
// gets the best path found by then; the first one tried is the greedy one.
constexpr int kMaxVisits = 60'000;

// Grows paths backwards from the targets, fastest link first, and gives up on a path as soon as it
// is no faster than the best so far.
class PathSearch {
 public:
  PathSearch(const RepairTask& task, const Topology& topology, size_t length)
      : task_(task), survivors_(UsableSurvivors(task)), length_(length) {
    hops_into_.resize(survivors_.size() + 1);
    exhausted_.resize(survivors_.size() + 1);
    const auto blocks = static_cast<double>(task.targets.size());
    for (size_t from = 0; from < survivors_.size(); ++from) {
      const std::string& node = survivors_[from].node;
      const double disk_rate = topology.HostOf(node).disk_rate;
      for (size_t to = 0; to < survivors_.size(); ++to) {
        const double rate = topology.RateBetween(node, survivors_[to].node) / blocks;
        if (to != from) hops_into_[to].push_back({from, std::min(rate, disk_rate)});
      }
      hops_into_.back().push_back({from, std::min(RateToTargets(topology, node), disk_rate)});
    }
    for (std::vector<Hop>& hops : hops_into_) {
      std::stable_sort(hops.begin(), hops.end(),
                       [](const Hop& a, const Hop& b) { return a.rate > b.rate; });
    }
  }

  // From the first source to the last. Empty if none was found.
  std::vector<Holder> Run() && {
    Extend(survivors_.size(), kUnlimited);
    return std::move(best_);
  }

 private:
  using Members = std::bitset<256>;

  struct Hop {
    size_t from;
    double rate;  // In blocks' bytes a second, however many blocks are lost.
  };

  double RateToTargets(const Topology& topology, const std::string& node) const {
    double rate = kUnlimited;
    int remote_targets = 0;
    for (const Target& target : task_.targets) {
      if (target.node == node) continue;
      rate = std::min({rate, topology.RateBetween(node, target.node),
                       topology.HostOf(node).link_rate / ++remote_targets});
    }
    return rate;
  }

  void Extend(size_t head, double rate) {
    if (path_.size() == length_) return Consider(rate);
    if (exhausted_[head].contains(members_) || ++visits_ > kMaxVisits) return;
    for (const Hop& hop : hops_into_[head]) {
      if (hop.rate <= best_rate_) break;
      if (members_[hop.from]) continue;
      members_.set(hop.from);
      path_.push_back(hop.from);
      Extend(hop.from, std::min(rate, hop.rate));
      path_.pop_back();
      members_.reset(hop.from);
      if (rate <= best_rate_) return;
    }
    // Nothing ahead of this head beats the best, in whatever order its members were reached.
    exhausted_[head].insert(members_);
  }

  void Consider(double rate) {
    std::vector<Holder> path;
    for (auto i = path_.rbegin(); i != path_.rend(); ++i) path.push_back(survivors_[*i]);
    if (!DecoderFor(task_, path).ok()) return;
    best_ = std::move(path);
    best_rate_ = rate;
  }

  const RepairTask& task_;
  const std::vector<Holder> survivors_;
  const size_t length_;
  std::vector<std::vector<Hop>> hops_into_;  // By survivor, and last for the targets.

  std::vector<size_t> path_;
  Members members_;
  std::vector<std::unordered_set<Members>> exhausted_;  // By head.
  int visits_ = 0;
  std::vector<Holder> best_;
  double best_rate_ = 0;
};

}  // namespace

Result<Plan> PlanWeightedChain(const RepairTask& task, const Topology& topology) {
  SL_ASSIGN(const std::vector<Holder> preferred, PreferredSources(task));
  const std::vector<Holder> path = PathSearch(task, topology, preferred.size()).Run();
  return PlanPath(task, path.empty() ? preferred : path);
}

}  // namespace stripeline
