#include "plan/planners/pipeline_search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/contains.h"

namespace stripeline {
namespace {

using Blocks = uint32_t;  // A bit for each index.

constexpr int kBlock = 24;  // Traffic is counted in units of which a block has this many.
constexpr std::array kPipelineCounts = {1, 2, 3, 4, 6, 8};
constexpr size_t kMaxChains = 400;
constexpr int kSearchRounds = 4;
constexpr int kMaxCoverTries = 50'000;

struct Node {
  std::string name;
  Blocks blocks = 0;
  size_t rack = 0;
  bool is_target = false;
};

std::vector<Node> NodesIn(const RepairTask& task) {
  std::vector<Node> nodes;
  const auto named = [&nodes](const std::string& name) -> Node& {
    const auto found = std::ranges::find(nodes, name, &Node::name);
    return found == nodes.end() ? nodes.emplace_back(Node{name}) : *found;
  };
  for (const Holder& holder : task.survivors) {
    if (task.group.stripe.Stores(holder.index)) named(holder.node).blocks |= 1U << holder.index;
  }
  for (const Target& target : task.targets) named(target.node).is_target = true;
  return nodes;
}

// The load on every link, as pipelines are added and taken away.
class Traffic {
 public:
  struct Totals {
    double excess = 0;  // The squares of what links carry beyond a block, which a target's must.
    int sent = 0;
    int fed = 0;  // Sent as it is, to a chain that lacks it.
    int across_racks = 0;
    double squares = 0;

    auto operator<=>(const Totals&) const = default;
  };

  Traffic(std::vector<Node>& nodes, const Topology& topology) : nodes_(nodes) {
    double target_rate = kUnlimited;
    for (const Node& node : nodes) {
      if (node.is_target) target_rate = std::min(target_rate, topology.HostOf(node.name).link_rate);
    }
    const auto add_both_ways = [&](double rate) {
      links_.insert(links_.end(), 2, {target_rate / rate});
      return links_.size() / 2 - 1;
    };
    for (const Node& node : nodes) add_both_ways(topology.HostOf(node.name).link_rate);
    std::map<std::string, size_t> racks;
    for (Node& node : nodes) {
      const std::string& rack = topology.HostOf(node.name).rack;
      if (!racks.contains(rack)) racks[rack] = add_both_ways(topology.UplinkRate(rack));
      node.rack = racks[rack];
    }
  }

  // Negative `units` take it back.
  void Send(size_t from, size_t to, int units, bool feeds = false) {
    if (from == to) return;
    totals_.sent += units;
    if (feeds) totals_.fed += units;
    Load(links_[2 * from], units);
    Load(links_[2 * to + 1], units);
    if (nodes_[from].rack == nodes_[to].rack) return;
    totals_.across_racks += units;
    Load(links_[2 * nodes_[from].rack], units);
    Load(links_[2 * nodes_[to].rack + 1], units);
  }

  const Totals& totals() const { return totals_; }

  double Busiest() const {
    double busiest = kBlock;
    for (const Link& link : links_) busiest = std::max(busiest, link.units * link.slowness);
    return busiest;
  }

 private:
  struct Link {
    double slowness = 1;
    int units = 0;
  };

  void Load(Link& link, int units) {
    const auto count = [&](double sign) {
      const double time = link.units * link.slowness;
      const double excess = std::max(0.0, time - kBlock);
      totals_.excess += sign * excess * excess;
      totals_.squares += sign * time * time;
    };
    count(-1);
    link.units += units;
    count(1);
  }

  const std::vector<Node>& nodes_;
  std::vector<Link> links_;  // Out and in: each node's, then each rack's.
  Totals totals_;
};

class Search {
 public:
  Search(const RepairTask& task, const Topology& topology, size_t longest_chain)
      : nodes_(NodesIn(task)),
        traffic_(nodes_, topology),
        needed_(task.group.stripe.stored_data_units()) {
    for (const Target& target : task.targets) {
      targets_.push_back(std::ranges::find(nodes_, target.node, &Node::name) - nodes_.begin());
    }
    ListChains(longest_chain);
  }

  std::vector<Pipeline> Run(size_t most) {
    std::vector<Route> best;
    std::optional<std::tuple<double, int, int>> least;
    for (const int count : kPipelineCounts) {
      if (count > 1 && std::cmp_greater(count, most)) break;
      const int share = kBlock / count;
      std::vector<Route> routes = Balance(count, share);
      const std::tuple cost(traffic_.Busiest(), traffic_.totals().sent, traffic_.totals().fed);
      for (const Route& route : routes) Charge(route, -share);
      if (least && !(cost < *least)) continue;
      least = cost;
      best = std::move(routes);
    }
    std::vector<Pipeline> pipelines;
    pipelines.reserve(best.size());
    for (const Route& route : best) pipelines.push_back(Describe(route));
    return pipelines;
  }

 private:
  struct Chain {
    std::vector<size_t> nodes;
    Blocks blocks = 0;
  };
  struct Feed {
    int index = 0;
    size_t from = 0;
    size_t stop = 0;
  };
  struct Route {
    const Chain* chain = nullptr;
    std::vector<Feed> feeds;
  };

  // A hop carries one stream for each parity. So a node is worth a stop only if it spares as many.
  void ListChains(size_t longest) {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      chains_.push_back({{node}, nodes_[node].blocks});
    }
    for (size_t i = 0; i < chains_.size() && chains_[i].nodes.size() < longest; ++i) {
      for (size_t node = 0; node < nodes_.size() && chains_.size() < kMaxChains; ++node) {
        Chain chain = chains_[i];
        const int held = std::popcount(chain.blocks);
        chain.blocks |= nodes_[node].blocks;
        const int gained = std::min(needed_, std::popcount(chain.blocks)) - held;
        const int spared = gained + (nodes_[node].is_target ? 1 : 0);
        if (gained <= 0 || std::min(held, spared) < std::ssize(targets_)) continue;
        chain.nodes.push_back(node);
        chains_.push_back(std::move(chain));
      }
    }
  }

  // Chooses each pipeline in turn, given the others, and leaves them all charged.
  std::vector<Route> Balance(int count, int share) {
    std::vector<Route> routes(count);
    for (int round = 0; round < kSearchRounds; ++round) {
      for (Route& route : routes) {
        std::optional<Traffic::Totals> least;
        if (route.chain != nullptr) {
          least = traffic_.totals();
          Charge(route, -share);
        }
        for (const Chain& chain : chains_) {
          Route tried = Complete(chain, share);
          const Traffic::Totals totals = traffic_.totals();
          Charge(tried, -share);
          if (least && !(totals < *least)) continue;
          least = totals;
          route = std::move(tried);
        }
        Charge(route, share);
      }
    }
    return routes;
  }

  // Gives the chain the blocks that it lacks, and leaves it charged.
  Route Complete(const Chain& chain, int share) {
    Route route{&chain};
    Charge(route, share);
    int lacking = needed_ - std::popcount(chain.blocks);
    for (int index = 0; lacking > 0; ++index) {
      if ((chain.blocks >> index & 1) != 0) continue;
      const Feed& feed = route.feeds.emplace_back(CheapestFeed(chain, index, share));
      traffic_.Send(feed.from, chain.nodes[feed.stop], share, /*feeds=*/true);
      --lacking;
    }
    return route;
  }

  Feed CheapestFeed(const Chain& chain, int index, int share) {
    Feed cheapest;
    std::optional<Traffic::Totals> least;
    for (size_t from = 0; from < nodes_.size(); ++from) {
      if ((nodes_[from].blocks >> index & 1) == 0) continue;
      for (size_t stop = 0; stop < chain.nodes.size(); ++stop) {
        traffic_.Send(from, chain.nodes[stop], share);
        if (!least || traffic_.totals() < *least) {
          least = traffic_.totals();
          cheapest = {index, from, stop};
        }
        traffic_.Send(from, chain.nodes[stop], -share);
      }
    }
    return cheapest;
  }

  void Charge(const Route& route, int share) {
    const std::vector<size_t>& chain = route.chain->nodes;
    for (size_t stop = 1; stop < chain.size(); ++stop) {
      traffic_.Send(chain[stop - 1], chain[stop], share * static_cast<int>(targets_.size()));
    }
    for (const size_t target : targets_) traffic_.Send(chain.back(), target, share);
    for (const Feed& feed : route.feeds) {
      traffic_.Send(feed.from, chain[feed.stop], share, /*feeds=*/true);
    }
  }

  Pipeline Describe(const Route& route) const {
    Pipeline pipeline;
    Blocks read = 0;
    for (const size_t node : route.chain->nodes) {
      for (Blocks rest = nodes_[node].blocks & ~read; rest != 0 && std::popcount(read) < needed_;
           rest &= rest - 1) {
        const int index = std::countr_zero(rest);
        read |= 1U << index;
        pipeline.reads.push_back({index, nodes_[node].name, pipeline.chain.size()});
      }
      pipeline.chain.push_back(nodes_[node].name);
    }
    for (const Feed& feed : route.feeds) {
      pipeline.reads.push_back({feed.index, nodes_[feed.from].name, feed.stop});
    }
    return pipeline;
  }

  std::vector<Node> nodes_;
  Traffic traffic_;
  const int needed_;
  std::vector<size_t> targets_;
  std::vector<Chain> chains_;  // The shortest first.
};

// A depth-first search for the fewest nodes, which takes the richest first and may give up early.
std::vector<std::string> SmallestCover(const std::vector<Node>& nodes) {
  struct Partial {
    std::vector<std::string> names;
    Blocks lacking = 0;
  };
  std::vector<Partial> stack(1);
  for (const Node& node : nodes) stack.front().lacking |= node.blocks;
  std::vector<std::string> best;
  for (int tries = 0; !stack.empty() && tries < kMaxCoverTries; ++tries) {
    const Partial partial = std::move(stack.back());
    stack.pop_back();
    if (!best.empty() && partial.names.size() >= best.size()) continue;
    if (partial.lacking == 0) {
      best = partial.names;
      continue;
    }
    const auto first = static_cast<ptrdiff_t>(stack.size());
    for (const Node& node : nodes) {
      if ((node.blocks >> std::countr_zero(partial.lacking) & 1) == 0) continue;
      stack.push_back({partial.names, partial.lacking & ~node.blocks});
      stack.back().names.push_back(node.name);
    }
    std::ranges::sort(stack.begin() + first, stack.end(), std::greater(),
                      [](const Partial& each) { return std::popcount(each.lacking); });
  }
  return best;
}

}  // namespace

std::vector<Pipeline> BestPipelines(const RepairTask& task, const Topology& topology, size_t most) {
  return Search(task, topology, /*longest_chain=*/task.survivors.size()).Run(most);
}

Pipeline BestSingleEncoder(const RepairTask& task, const Topology& topology) {
  return Search(task, topology, /*longest_chain=*/1).Run(1).front();
}

RepairTask OnFewestNodes(RepairTask task) {
  const std::vector<std::string> cover = SmallestCover(NodesIn(task));
  std::erase_if(task.survivors, [&](const Holder& each) { return !Contains(cover, each.node); });
  return task;
}

}  // namespace stripeline
