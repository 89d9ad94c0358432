// Explains the readings by as few slow links as it can. It never credits a slow link with more than
// was seen to pass, and rates within 30% of the typical one count as typical.
#pragma once

#include <set>

#include "coordinator/links/readings.h"

namespace stripeline::coordinator {

// The live helpers, and the rack of each.
using Members = std::map<std::string, std::string>;

struct Findings {
  // What one stream between two members would get.
  double RateBetween(const Members& members, const std::string& from, const std::string& to) const;

  LinkMap map;
  // Hosts and racks that no single stream has entered, or left, at the typical rate.
  std::set<Subject> slow_ends;
  std::set<Path> slow_rack_paths;
  std::set<Path> slow_paths;  // Those that no slow host or rack explains.
};

bool IsClearlyBelow(double rate, double other);

// The streams of a kWithinRack probe: a ring through the first few of a rack's helpers.
std::vector<Path> RingWithin(const std::vector<std::string>& helpers);
std::map<std::string, std::vector<std::string>> HelpersByRack(const Members& members);

Findings Infer(const Members& members, const Readings& readings);

}  // namespace stripeline::coordinator
