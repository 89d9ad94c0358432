#include "plan/topology.h"

#include <algorithm>

namespace stripeline {

const Topology::Host& Topology::HostOf(const std::string& node) const {
  const auto found = hosts.find(node);
  return found == hosts.end() ? default_host : found->second;
}

double Topology::UplinkRate(const std::string& rack) const {
  const auto found = uplink_rates.find(rack);
  return found == uplink_rates.end() ? default_uplink_rate : found->second;
}

double Topology::RateBetween(const std::string& from, const std::string& to) const {
  if (from == to) return kUnlimited;
  const Host& sender = HostOf(from);
  const Host& receiver = HostOf(to);
  double rate = std::min(sender.link_rate, receiver.link_rate);
  if (sender.rack != receiver.rack) {
    rate = std::min({rate, UplinkRate(sender.rack), UplinkRate(receiver.rack)});
  }
  const auto racks = rack_pair_rates.find({sender.rack, receiver.rack});
  if (racks != rack_pair_rates.end()) rate = std::min(rate, racks->second);
  const auto pair = pair_rates.find({from, to});
  return pair == pair_rates.end() ? rate : std::min(rate, pair->second);
}

}  // namespace stripeline
