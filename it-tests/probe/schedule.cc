// The `schedule` benchmark: a large cluster's repairs through the coordinator's scheduler, timed by
// the cost model.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>

#include "it-tests/probe/commands.h"
#include "plan/choice.h"
#include "plan/cost.h"
#include "plan/scheduler.h"

namespace stripeline::probe {
namespace {

// Draws repairs. A group's blocks and its target lie on random nodes, at most m in a rack.
class Layouts {
 public:
  Layouts(const ScheduleOptions& options, Stripe stripe)
      : options_(options), stripe_(std::move(stripe)), random_(options.seed) {}

  // With the racks of its nodes in `topology`, as the coordinator has them.
  RepairTask Next(Topology& topology) {
    topology = {.default_host = {.link_rate = options_.host_rate},
                .default_uplink_rate = options_.uplink_rate};
    RepairTask task{.group = {"plain", "pool", 0, 1, stripe_}};
    const int lost = static_cast<int>(random_() % stripe_.code().units());
    std::map<uint64_t, int> blocks_by_rack;
    for (int index = 0; index < stripe_.code().units();) {
      const uint64_t node = random_() % options_.nodes;
      const uint64_t rack = node % options_.racks;
      const std::string name = fmt::format("n{}", node);
      if (topology.hosts.contains(name) || blocks_by_rack[rack] == stripe_.code().parity_units()) {
        continue;
      }
      ++blocks_by_rack[rack];
      topology.hosts[name] = {fmt::format("/r{}", rack), options_.host_rate};
      index == lost ? task.targets.push_back({index, name})
                    : task.survivors.push_back({index, name});
      ++index;
    }
    return task;
  }

 private:
  const ScheduleOptions& options_;
  const Stripe stripe_;
  std::mt19937_64 random_;
};

// Each rack that contributes, but the target's, must send at least one block.
uint64_t FewestCrossings(const RepairTask& task, const Topology& topology) {
  std::map<std::string, int> survivors;
  for (const Holder& holder : task.survivors) ++survivors[topology.HostOf(holder.node).rack];
  int needed = task.group.stripe.code().data_units();
  needed -= std::exchange(survivors[topology.HostOf(task.targets[0].node).rack], 0);
  std::vector<int> counts;
  counts.reserve(survivors.size());
  for (const auto& [rack, count] : survivors) counts.push_back(count);
  std::sort(counts.rbegin(), counts.rend());
  uint64_t crossings = 0;
  while (needed > 0) needed -= counts[crossings++];
  return crossings;
}

uint8_t Dot(const Row& row, const Row& values) {
  uint8_t sum = 0;
  for (size_t i = 0; i < row.size(); ++i) sum ^= GfMultiply(row[i], values[i]);
  return sum;
}

// Runs the plan on one random byte of each block, at a random offset.
bool RebuildsTheLostByte(const Plan& plan, const RepairTask& task, std::mt19937_64& random) {
  const Code& code = task.group.stripe.code();
  const uint64_t offset = random() % task.group.stripe.BlockBytes(0);
  const auto covers = [offset](const Ranges& at) {
    return BytesBefore(at, offset + 1) > BytesBefore(at, offset);
  };
  Row data(code.data_units());
  for (uint8_t& byte : data) byte = random();
  std::map<uint32_t, uint8_t> streams;
  bool rebuilt = false;
  for (const Step& step : plan.steps) {
    Row inputs;
    for (const Input& input : step.inputs) {
      const auto* read = std::get_if<BlockRead>(&input.from);
      const uint8_t byte = read != nullptr ? Dot(code.row(static_cast<int>(read->block.id)), data)
                                           : streams[std::get<Stream>(input.from).id];
      inputs.push_back(covers(input.at) ? byte : 0);
    }
    for (const Output& output : step.outputs) {
      const uint8_t byte = Dot(output.row, inputs);
      if (const auto* stream = std::get_if<Stream>(&output.to)) {
        streams[stream->id] = byte;
      } else if (std::get<Sink>(output.to).stages_block() && covers(output.at)) {
        rebuilt = byte == Dot(code.row(task.targets[0].index), data);
      }
    }
  }
  return rebuilt;
}

// Adds up one variant's plans.
class Totals {
 public:
  void Add(const Plan& plan, const RepairTask& task, const Topology& topology) {
    exact_ &= RebuildsTheLostByte(plan, task, random_);
    for (const auto& [limit, bytes] : EstimateCost(plan, topology).load) {
      load_[limit] += bytes;
      bytes_[limit.kind] += bytes;
    }
  }

  // Every host and uplink of `topology` has the default rate.
  std::string ToJson(const Topology& topology) {
    double seconds = 0;
    for (const auto& [limit, bytes] : load_) {
      seconds = std::max(seconds, static_cast<double>(bytes) / RateOf(limit, topology));
    }
    return fmt::format(
        R"("seconds": {}, "network_bytes": {}, "cross_rack_bytes": {}, "disk_bytes": {}, "exact": {})",
        seconds, bytes_[Limit::Kind::kLinkOut], bytes_[Limit::Kind::kUplinkOut],
        bytes_[Limit::Kind::kDisk], exact_);
  }

 private:
  std::mt19937_64 random_;
  Load load_;
  std::map<Limit::Kind, uint64_t> bytes_;
  bool exact_ = true;
};

void PrintBound(const ScheduleOptions& options, Layouts& layouts, uint64_t sources) {
  uint64_t crossings = 0;
  std::map<std::string, uint64_t> blocks_by_target;
  double busiest_host = static_cast<double>(sources * options.repairs) / options.nodes;
  for (uint64_t i = 0; i < options.repairs; ++i) {
    Topology topology;
    const RepairTask task = layouts.Next(topology);
    crossings += FewestCrossings(task, topology);
    busiest_host = std::max<double>(busiest_host, ++blocks_by_target[task.targets[0].node]);
  }
  const double busiest_uplink = static_cast<double>(crossings) / options.racks;
  const uint64_t block = options.block_bytes;
  fmt::print(
      R"({{"seconds": {}, "network_bytes": {}, "cross_rack_bytes": {}, "disk_bytes": {}, )"
      R"("exact": true}})",
      std::max(busiest_host / options.host_rate, busiest_uplink / options.uplink_rate) * block,
      sources * options.repairs * block, crossings * block,
      (sources + 1) * options.repairs * block);
}

Status PrintRandom(const ScheduleOptions& options, Layouts& layouts) {
  std::mt19937_64 random(options.seed);
  Topology topology;
  Totals totals;
  for (uint64_t i = 0; i < options.repairs; ++i) {
    RepairTask task = layouts.Next(topology);
    std::shuffle(task.survivors.begin(), task.survivors.end(), random);
    SL_ASSIGN(const Plan plan, PlanRepair("chain", task, topology));
    totals.Add(plan, task, topology);
  }
  fmt::print("{{{}}}", totals.ToJson(topology));
  return {};
}

Status PrintScheduled(const ScheduleOptions& options, Layouts& layouts) {
  Scheduler scheduler;
  Topology topology;
  Totals totals;
  double planning_seconds = 0;
  for (uint64_t ticket = 1; ticket <= options.repairs; ++ticket) {
    const RepairTask task = layouts.Next(topology);
    const TimePoint start = Clock::now();
    SL_ASSIGN(const Scheduler::Turn turn,
              scheduler.Ask({.ticket = ticket, .scheme = kAutoScheme}, task, topology, start));
    planning_seconds += SecondsSince(start);
    if (!turn.plan) return MakeError(ErrorCode::kBusy, "a repair with no patience was held back");
    totals.Add(*turn.plan, task, topology);
  }
  fmt::print(R"({{{}, "planning_seconds": {}}})", totals.ToJson(topology), planning_seconds);
  return {};
}

// Every ordered pair of nodes has a random rate of its own.
Status PrintWeightedPaths(const ScheduleOptions& options, Layouts& layouts) {
  constexpr size_t kPaths = 1000;
  std::mt19937_64 random(options.seed);
  std::uniform_real_distribution share(0.01, 1.0);
  std::vector<double> milliseconds;
  while (milliseconds.size() < kPaths) {
    Topology topology;
    const RepairTask task = layouts.Next(topology);
    for (const auto& [from, sender] : topology.hosts) {
      for (const auto& [to, receiver] : topology.hosts) {
        topology.pair_rates[{from, to}] = share(random) * options.host_rate;
      }
    }
    const TimePoint start = Clock::now();
    SL_TRY(PlanRepair("weighted-chain", task, topology));
    milliseconds.push_back(1000 * SecondsSince(start));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  fmt::print(R"({{"weighted_path_ms": {}, "weighted_path_p99_ms": {}}})", milliseconds[kPaths / 2],
             milliseconds[kPaths * 99 / 100]);
  return {};
}

}  // namespace

Status Schedule(const ScheduleOptions& options) {
  SL_ASSIGN(const Code code, Code::Parse(options.code));
  if (options.nodes < options.racks * code.parity_units() ||
      options.racks * code.parity_units() < code.units()) {
    return MakeError(ErrorCode::kInvalidArgument, "{} needs more nodes or racks", code.name());
  }
  SL_ASSIGN(Stripe stripe,
            Stripe::Make(code, options.block_bytes, options.block_bytes * code.data_units()));
  Layouts layouts(options, std::move(stripe));
  if (options.variant == "random") return PrintRandom(options, layouts);
  if (options.variant == "stripeline") return PrintScheduled(options, layouts);
  if (options.variant == "weighted-paths") return PrintWeightedPaths(options, layouts);
  PrintBound(options, layouts, code.data_units());
  return {};
}

}  // namespace stripeline::probe
