#pragma once

#include <limits>
#include <map>
#include <string>
#include <utility>

namespace stripeline {

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// What limits a plan. Rates are in bytes a second, and hold for each direction by itself.
struct Topology {
  struct Host {
    std::string rack = "/default-rack";
    double link_rate = 125e6;
    double disk_rate = kUnlimited;  // Reads and writes share it.
  };

  Host default_host;  // For nodes that `hosts` leaves out.
  std::map<std::string, Host> hosts;

  double default_uplink_rate = kUnlimited;
  std::map<std::string, double> uplink_rates;  // By rack.

  using PairRates = std::map<std::pair<std::string, std::string>, double>;
  PairRates pair_rates;  // From one node to another.
  // From one rack to another, or within one. All streams between their nodes share it.
  PairRates rack_pair_rates;

  const Host& HostOf(const std::string& node) const;
  double UplinkRate(const std::string& rack) const;
  // What one stream would get with the network to itself.
  double RateBetween(const std::string& from, const std::string& to) const;
};

}  // namespace stripeline
