#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "plan/topology.h"

namespace stripeline {

// One thing that bytes must pass through, at a rate of its own.
struct Limit {
  enum class Kind { kLinkIn, kLinkOut, kUplinkIn, kUplinkOut, kRackPair, kPair, kDisk };

  Kind kind;
  std::string name;  // A node or a rack.
  std::string peer;  // The receiver of a kRackPair or a kPair.

  bool operator==(const Limit&) const = default;

  struct Hash {
    size_t operator()(const Limit& limit) const;
  };
};

// The bytes that each limit has to carry.
using Load = std::unordered_map<Limit, uint64_t, Limit::Hash>;

// Calls `visit` with each limit that bytes pass on their way from one node to another.
template <typename Visit>
void ForEachLimit(const std::string& from, const std::string& to, const Topology& topology,
                  Visit visit) {
  if (from == to) return;
  const std::string& from_rack = topology.HostOf(from).rack;
  const std::string& to_rack = topology.HostOf(to).rack;
  visit(Limit{Limit::Kind::kLinkOut, from});
  visit(Limit{Limit::Kind::kLinkIn, to});
  if (from_rack != to_rack) {
    visit(Limit{Limit::Kind::kUplinkOut, from_rack});
    visit(Limit{Limit::Kind::kUplinkIn, to_rack});
  }
  if (!topology.rack_pair_rates.empty() &&
      topology.rack_pair_rates.contains({from_rack, to_rack})) {
    visit(Limit{Limit::Kind::kRackPair, from_rack, to_rack});
  }
  if (!topology.pair_rates.empty() && topology.pair_rates.contains({from, to})) {
    visit(Limit{Limit::Kind::kPair, from, to});
  }
}

inline bool BelongsToRack(const Limit& limit) {
  return limit.kind == Limit::Kind::kUplinkIn || limit.kind == Limit::Kind::kUplinkOut ||
         limit.kind == Limit::Kind::kRackPair;
}

double RateOf(const Limit& limit, const Topology& topology);
// In words, such as "the link into x".
std::string Describe(const Limit& limit);

}  // namespace stripeline
