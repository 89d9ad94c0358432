#pragma once

#include <map>
#include <string>
#include <utility>

#include "plan/topology.h"

namespace stripeline::coordinator {

// From one helper or rack to another.
using Path = std::pair<std::string, std::string>;

// Rates by helper and rack. What is left out has no limit of its own.
struct LinkMap {
  // Stands for every host or rack without an entry, and for either end of a path between hosts.
  static constexpr const char* kAny = "*";

  double HostRate(const std::string& helper) const;
  double UplinkRate(const std::string& rack) const;
  double PathRate(const std::string& from, const std::string& to) const;
  double RackPathRate(const std::string& from, const std::string& to) const;

  // Takes over all of `other`'s entries. One for "*" also displaces those that it covers.
  void Override(const LinkMap& other);

  std::map<std::string, double> hosts;
  // An uplink with no entry is taken to be as fast as a typical host's link, and no more.
  std::map<std::string, double> uplinks;
  Topology::PairRates paths;
  Topology::PairRates rack_paths;
};

}  // namespace stripeline::coordinator
