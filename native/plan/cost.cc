#include "plan/cost.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stripeline {
namespace {

// Adds up a plan's traffic. Send and UseDisk return the seconds that one slice spends there.
class Ledger {
 public:
  Ledger(const Topology& topology, const Plan& plan)
      : topology_(topology), slice_bytes_(plan.slice_bytes) {
    cost_.load.reserve(5 * plan.steps.size());
  }

  // An empty `to` is whoever runs the plan, of whose links and rack nothing is known.
  double Send(const std::string& from, const std::string& to, uint64_t bytes) {
    if (from == to || bytes == 0) return 0;
    sent_[{from, to.empty() ? std::string_view() : to}] += bytes;
    cost_.network_bytes += bytes;
    if (to.empty()) return Pass({Limit::Kind::kLinkOut, from}, bytes);
    double seconds = 0;
    ForEachLimit(from, to, topology_, [&](const Limit& limit) {
      if (limit.kind == Limit::Kind::kUplinkOut) cost_.cross_rack_bytes += bytes;
      seconds = std::max(seconds, Pass(limit, bytes));
    });
    return seconds;
  }

  double UseDisk(const std::string& node, uint64_t bytes) {
    if (bytes == 0) return 0;
    cost_.disk_bytes[node] += bytes;
    return Pass({Limit::Kind::kDisk, node}, bytes);
  }

  Cost Close(double path_seconds) && {
    cost_.transfers.reserve(sent_.size());
    for (const auto& [pair, bytes] : sent_) {
      cost_.transfers.push_back({std::string(pair.first), std::string(pair.second), bytes});
    }
    const auto name = [](const Limit* limit) {
      return std::tie(limit->kind, limit->name, limit->peer);
    };
    const Limit* busiest = nullptr;
    for (const auto& [limit, bytes] : cost_.load) {
      const double seconds = static_cast<double>(bytes) / RateOf(limit, topology_);
      const bool ties = busiest != nullptr && seconds == cost_.seconds;
      if (ties ? name(busiest) < name(&limit) : seconds <= cost_.seconds) continue;
      cost_.seconds = seconds;
      busiest = &limit;
    }
    if (busiest != nullptr) cost_.bottleneck = Describe(*busiest);
    cost_.seconds += path_seconds;
    return std::move(cost_);
  }

 private:
  double Pass(const Limit& limit, uint64_t bytes) {
    cost_.load[limit] += bytes;
    return static_cast<double>(std::min(bytes, slice_bytes_)) / RateOf(limit, topology_);
  }

  const Topology& topology_;
  uint64_t slice_bytes_;
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> sent_;  // Into the plan.
  Cost cost_;
};

double Deliver(Ledger& ledger, const std::string& node, const Sink& sink, uint64_t bytes) {
  switch (sink.kind) {
    case Sink::Kind::kStagedBlock:
      return ledger.UseDisk(node, sink.block.bytes);
    case Sink::Kind::kBlockPart:
      return ledger.UseDisk(node, bytes);
    case Sink::Kind::kAddToBase:
      return ledger.UseDisk(node, sink.base.bytes + sink.block.bytes);
    case Sink::Kind::kOrderedStream:
      return ledger.Send(node, "", bytes);
    case Sink::Kind::kFingerprint:
    case Sink::Kind::kChecksums:
      break;
  }
  return 0;
}

}  // namespace

Cost EstimateCost(const Plan& plan, const Topology& topology) {
  struct Departure {
    const std::string* node;
    double seconds;  // When the stream's first slice is ready.
  };
  std::map<uint32_t, Departure> departures;
  Ledger ledger(topology, plan);
  double path_seconds = 0;

  for (const Step& step : plan.steps) {
    double ready_seconds = 0;
    for (const Input& input : step.inputs) {
      double arrival_seconds = 0;
      if (const auto* read = std::get_if<BlockRead>(&input.from)) {
        arrival_seconds = ledger.UseDisk(step.node, BytesBefore(read->ranges, read->block.bytes));
      } else {
        const Departure& from = departures.at(std::get<Stream>(input.from).id);
        arrival_seconds = from.seconds + ledger.Send(*from.node, step.node, TotalBytes(input.at));
      }
      ready_seconds = std::max(ready_seconds, arrival_seconds);
    }
    for (const Output& output : step.outputs) {
      if (const auto* sink = std::get_if<Sink>(&output.to)) {
        const double sink_seconds = Deliver(ledger, step.node, *sink, TotalBytes(output.at));
        path_seconds = std::max(path_seconds, ready_seconds + sink_seconds);
      } else {
        departures[std::get<Stream>(output.to).id] = {&step.node, ready_seconds};
      }
    }
  }
  return std::move(ledger).Close(path_seconds);
}

}  // namespace stripeline
