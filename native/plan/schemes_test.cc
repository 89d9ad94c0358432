// What each scheme promises beyond a right result, held against brute force and closed forms.
#include <bit>
#include <set>

#include "plan/choice.h"
#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

constexpr uint64_t kBlockBytes = 60 * kMiB;

RepairTask Task(int k, int m, const Indices& lost) {
  return TaskToRebuild(MakeStripe(fmt::format("rs-{}-{}", k, m), kMiB, k * kBlockBytes), lost);
}

Cost CostOf(std::string_view scheme, const RepairTask& task, const Topology& topology) {
  return EstimateCost(*PlanRepair(scheme, task, topology), topology);
}

// Calls `visit` with the hops of every chain of k survivors to the one target.
template <typename Visit>
void ForEachChain(const RepairTask& task, Visit visit) {
  std::vector<std::string> order = NodesIn(task);
  order.pop_back();
  std::sort(order.begin(), order.end());
  const size_t k = task.group.stripe.code().data_units();
  do {
    std::vector<Transfer> hops(k);
    for (size_t i = 0; i < k; ++i) {
      hops[i] = {order[i], i + 1 < k ? order[i + 1] : task.targets[0].node, kBlockBytes};
    }
    visit(hops);
  } while (std::next_permutation(order.begin(), order.end()));
}

// Worked out apart from the cost model.
double BusiestLinkSeconds(const std::vector<Transfer>& hops, const Topology& topology) {
  std::map<std::string, double> shared;
  double busiest = 0;
  for (const Transfer& hop : hops) {
    const auto bytes = static_cast<double>(hop.bytes);
    const auto share = [&](const std::string& link, double rate) {
      busiest = std::max(busiest, shared[link] += bytes / rate);
    };
    share("only " + hop.from, topology.RateBetween(hop.from, hop.to));
    const std::string& from = topology.HostOf(hop.from).rack;
    const std::string& to = topology.HostOf(hop.to).rack;
    const auto pair = topology.rack_pair_rates.find({from, to});
    if (pair != topology.rack_pair_rates.end()) share(from + to, pair->second);
    if (from == to) continue;
    share("from " + from, topology.UplinkRate(from));
    share("to " + to, topology.UplinkRate(to));
  }
  return busiest;
}

void MakeHostsAlike(Topology& topology) {
  topology.pair_rates.clear();
  for (auto& [name, host] : topology.hosts) host.link_rate = topology.default_host.link_rate;
}

// Table 1 of the repair paper, North America, with four blocks in each region.
Topology Regions(const RepairTask& task) {
  constexpr std::array<std::array<double, 4>, 4> kMegabits = {{{501.3, 57.2, 44.1, 299.9},
                                                               {55.3, 732.0, 63.3, 48.0},
                                                               {46.3, 65.7, 332.5, 95.6},
                                                               {297.8, 50.2, 93.6, 250.1}}};
  Topology topology;
  for (const Holder& each : task.survivors) {
    topology.hosts[each.node].rack = std::to_string(each.index / 4);
  }
  topology.hosts["t0"].rack = "0";
  for (size_t i = 0; i < 16; ++i) {
    topology.rack_pair_rates[{std::to_string(i / 4), std::to_string(i % 4)}] =
        kMegabits.at(i / 4).at(i % 4) * 125e3;
  }
  return topology;
}

std::set<std::string> SendersOf(const Cost& cost) {
  std::set<std::string> senders;
  for (const Transfer& hop : cost.transfers) senders.insert(hop.from);
  return senders;
}

TEST(Schemes, RackChainAndWeightedChainMatchBruteForce) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int k = 2 + static_cast<int>(random() % 4);
    const RepairTask task = Task(k, 1 + static_cast<int>(random() % 3), {0});
    Topology topology = RandomTopology(task, random);
    if (seed % 2 == 0) MakeHostsAlike(topology);
    const auto crosses = [&](const Transfer& hop) {
      return topology.HostOf(hop.from).rack != topology.HostOf(hop.to).rack;
    };
    double least_seconds = kUnlimited;
    ptrdiff_t fewest_crossings = k;
    ForEachChain(task, [&](const std::vector<Transfer>& hops) {
      least_seconds = std::min(least_seconds, BusiestLinkSeconds(hops, topology));
      fewest_crossings =
          std::min(fewest_crossings, std::count_if(hops.begin(), hops.end(), crosses));
    });

    EXPECT_DOUBLE_EQ(
        BusiestLinkSeconds(CostOf("weighted-chain", task, topology).transfers, topology),
        least_seconds);
    const Cost by_rack = CostOf("rack-chain", task, topology);
    EXPECT_EQ(by_rack.cross_rack_bytes, fewest_crossings * kBlockBytes);
    std::set<std::string> senders;
    std::set<std::string> receivers;
    for (const Transfer& hop : by_rack.transfers) {
      if (!crosses(hop)) continue;
      EXPECT_TRUE(senders.insert(topology.HostOf(hop.from).rack).second);
      EXPECT_TRUE(receivers.insert(topology.HostOf(hop.to).rack).second);
    }
  }
}

TEST(Schemes, RackChainCrossesLeastForSeveralLossesToo) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int k = 2 + static_cast<int>(random() % 5);
    const RepairTask task = Task(k, 4, seed % 2 == 0 ? Indices{0, 1} : Indices{0, 2, 3});
    const Topology topology = RandomTopology(task, random);
    const auto rack_of = [&](const std::string& node) { return topology.HostOf(node).rack; };
    size_t fewest = SIZE_MAX;
    for (uint32_t chosen = 0; chosen < 1U << task.survivors.size(); ++chosen) {
      if (std::popcount(chosen) != k) continue;
      std::set<std::string> racks;
      for (size_t i = 0; i < task.survivors.size(); ++i) {
        if ((chosen >> i & 1) != 0) racks.insert(rack_of(task.survivors[i].node));
      }
      size_t crossings = 0;
      for (const Target& each : task.targets)
        crossings += racks.size() - racks.count(rack_of(each.node));
      fewest = std::min(fewest, crossings);
    }

    const Cost cost = CostOf("rack-chain", task, topology);
    EXPECT_EQ(cost.cross_rack_bytes, fewest * kBlockBytes);
    for (const auto& [limit, bytes] : cost.load) {
      if (BelongsToRack(limit) && limit.peer.empty()) {
        EXPECT_LE(bytes, task.targets.size() * kBlockBytes);
      }
    }
  }
}

TEST(Schemes, AutoAvoidsSlowSourcesWhereverTheyStand) {
  Topology far_rack{.uplink_rates = {{"/far", 2.5e6}}};
  far_rack.hosts["s2"].rack = far_rack.hosts["s3"].rack = "/far";
  const double block_seconds = kBlockBytes / far_rack.default_host.link_rate;
  EXPECT_LT(CostOf(kAutoScheme, Task(10, 4, {0, 1}), far_rack).seconds, 1.15 * block_seconds);

  Topology slow_host;
  slow_host.hosts["s1"].link_rate = 1e6;
  for (const int lost : {0, 14}) {
    const RepairTask task = TaskToRebuild(MakeStripe("lrc-12-2-2", kMiB, 12 * kBlockBytes), {lost});
    EXPECT_LT(CostOf(kAutoScheme, task, slow_host).seconds, 1.05 * block_seconds);
  }
}

TEST(Schemes, AWideCodeGetsAWeightedChainThatAvoidsItsStraggler) {
  std::mt19937 random(1);
  const RepairTask task = Task(60, 4, {0});
  Topology topology = RandomTopology(task, random);
  topology.hosts["s7"].link_rate = 1000;
  const std::vector<Transfer> hops = CostOf("weighted-chain", task, topology).transfers;
  EXPECT_EQ(hops.size(), 60);
  for (const Transfer& hop : hops) EXPECT_NE(hop.from, "s7");
}

TEST(Schemes, ScatterTakesKMinusOnePlusFBlocksOverKLinks) {
  const Topology flat;
  const double block_seconds = kBlockBytes / flat.default_host.link_rate;
  for (const Indices& lost : {Indices{0}, Indices{0, 11}, Indices{0, 3, 11, 12}}) {
    const Cost cost = CostOf("scatter", Task(10, 4, lost), flat);
    EXPECT_EQ(cost.network_bytes, (9 + lost.size()) * kBlockBytes);
    EXPECT_NEAR(cost.seconds / block_seconds, (9.0 + lost.size()) / 10, 0.01);
  }
}

TEST(Schemes, CyclicSharesSlowLinksToTheTargetAmongAllSources) {
  const RepairTask task = Task(10, 4, {0});
  Topology topology;
  for (const Holder& holder : task.survivors) topology.pair_rates[{holder.node, "t0"}] = 12.5e6;
  EXPECT_NEAR(CostOf("cyclic", task, topology).seconds / CostOf("chain", task, topology).seconds,
              0.1, 0.005);
}

TEST(Schemes, ASplitPlanUsesAllLinksOutOfARegion) {
  const RepairTask task = Task(12, 4, {0});
  const Topology topology = Regions(task);
  const auto megabits = [&](std::string_view scheme) {
    return kBlockBytes / 125e3 /
           BusiestLinkSeconds(CostOf(scheme, task, topology).transfers, topology);
  };
  EXPECT_NEAR(megabits("weighted-chain"), 63.3, 0.01);
  EXPECT_GT(megabits("split"), 2 * 63.3);
  EXPECT_EQ(PlanRepair(kAutoScheme, task, topology)->scheme, "split");
}

TEST(Schemes, ALastResortIsASourceOnlyIfTheRestAreTooFew) {
  RepairTask task = Task(3, 3, {0});
  for (const size_t slow : {0, 1, 2}) task.survivors[slow].last_resort = true;
  for (const std::string& scheme : RepairSchemes()) {
    EXPECT_THAT(SendersOf(CostOf(scheme, task, {})), testing::ElementsAre("s1", "s4", "s5"))
        << scheme;
  }
}

TEST(Schemes, EverySchemeRepairsALocalGroupLocally) {
  const RepairTask task = TaskToRebuild(MakeStripe("lrc-12-2-2", kMiB, 12 * kBlockBytes), {7});
  std::mt19937 random(1);
  Topology topology = RandomTopology(task, random);
  MakeHostsAlike(topology);
  for (const std::string& scheme : RepairSchemes()) {
    EXPECT_THAT(SendersOf(CostOf(scheme, task, topology)),
                testing::ElementsAre("s10", "s11", "s13", "s6", "s8", "s9"))
        << scheme;
  }
}

TEST(Schemes, AutoIsNeverMoreThanFivePercentSlowerThanANamedScheme) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const RepairTask task =
        Task(2 + static_cast<int>(random() % 9), 3, seed % 2 == 0 ? Indices{1} : Indices{0, 2, 3});
    Topology topology = seed % 5 == 0 ? Topology() : RandomTopology(task, random);
    if (seed % 3 == 0) MakeHostsAlike(topology);
    const Cost chosen = CostOf(kAutoScheme, task, topology);
    for (const std::string& scheme : RepairSchemes()) {
      const Cost named = CostOf(scheme, task, topology);
      EXPECT_LE(chosen.seconds, 1.05 * named.seconds) << scheme << ", seed " << seed;
      if (named.seconds > chosen.seconds) continue;
      EXPECT_LE(chosen.cross_rack_bytes, named.cross_rack_bytes) << scheme << ", seed " << seed;
    }
  }
}

TEST(Schemes, AutoTakesTheSimplestSchemeThatSuits) {
  RepairTask task = Task(6, 3, {0});
  EXPECT_EQ(PlanRepair(kAutoScheme, task, {})->scheme, "chain");
  EXPECT_EQ(PlanRepair(kAutoScheme, Task(6, 3, {0, 1}), {})->scheme, "scatter");
  Topology racks{.default_uplink_rate = 25e6};
  for (const Holder& holder : task.survivors) {
    racks.hosts[holder.node].rack = fmt::format("/r{}", holder.index % 3);
  }
  racks.hosts["t0"].rack = "/r0";
  EXPECT_EQ(PlanRepair(kAutoScheme, task, racks)->scheme, "rack-chain");
  EXPECT_EQ(CostOf(kAutoScheme, task, racks).cross_rack_bytes, 2 * kBlockBytes);
}

}  // namespace
}  // namespace stripeline
