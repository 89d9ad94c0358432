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

double RateOf(const Limit& limit, const Topology& topology);
// In words, such as "the link into x".
std::string Describe(const Limit& limit);

}  // namespace stripeline
