#include "plan/load.h"

namespace stripeline {
namespace {

double RateOf(const Limit& limit, const Topology::PairRates& rates) {
  const auto found = rates.find({limit.name, limit.peer});
  return found == rates.end() ? kUnlimited : found->second;
}

}  // namespace

size_t Limit::Hash::operator()(const Limit& limit) const {
  const std::hash<std::string> hash;
  const size_t peer = limit.peer.empty() ? 0 : hash(limit.peer);
  return hash(limit.name) + 31 * peer + static_cast<size_t>(limit.kind);
}

double RateOf(const Limit& limit, const Topology& topology) {
  switch (limit.kind) {
    case Limit::Kind::kLinkIn:
    case Limit::Kind::kLinkOut:
      return topology.HostOf(limit.name).link_rate;
    case Limit::Kind::kUplinkIn:
    case Limit::Kind::kUplinkOut:
      return topology.UplinkRate(limit.name);
    case Limit::Kind::kRackPair:
      return RateOf(limit, topology.rack_pair_rates);
    case Limit::Kind::kPair:
      return RateOf(limit, topology.pair_rates);
    case Limit::Kind::kDisk:
      break;
  }
  return topology.HostOf(limit.name).disk_rate;
}

std::string Describe(const Limit& limit) {
  switch (limit.kind) {
    case Limit::Kind::kLinkIn:
      return "the link into " + limit.name;
    case Limit::Kind::kLinkOut:
      return "the link out of " + limit.name;
    case Limit::Kind::kUplinkIn:
      return "the uplink into rack " + limit.name;
    case Limit::Kind::kUplinkOut:
      return "the uplink out of rack " + limit.name;
    case Limit::Kind::kRackPair:
      return "the link from rack " + limit.name + " to rack " + limit.peer;
    case Limit::Kind::kPair:
      return "the path from " + limit.name + " to " + limit.peer;
    case Limit::Kind::kDisk:
      break;
  }
  return "the disk of " + limit.name;
}

}  // namespace stripeline
