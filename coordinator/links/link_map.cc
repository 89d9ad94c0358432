#include "coordinator/links/link_map.h"

#include <algorithm>

namespace stripeline::coordinator {
namespace {

template <typename Key>
double Find(const std::map<Key, double>& rates, const Key& key, double fallback) {
  const auto found = rates.find(key);
  return found == rates.end() ? fallback : found->second;
}

double FindOrAny(const std::map<std::string, double>& rates, const std::string& name,
                 double fallback) {
  return Find(rates, name, Find<std::string>(rates, LinkMap::kAny, fallback));
}

double FindPath(const Topology::PairRates& rates, const std::string& from, const std::string& to) {
  if (rates.empty()) return kUnlimited;
  return Find(rates, {from, to},
              std::min(Find(rates, {from, LinkMap::kAny}, kUnlimited),
                       Find(rates, {LinkMap::kAny, to}, kUnlimited)));
}

bool Covers(const std::string& pattern, const std::string& name) {
  return pattern == LinkMap::kAny || pattern == name;
}

bool Covers(const Path& pattern, const Path& path) {
  return Covers(pattern.first, path.first) && Covers(pattern.second, path.second);
}

template <typename Key>
void Override(std::map<Key, double>& rates, const std::map<Key, double>& others) {
  std::erase_if(rates, [&others](const auto& rate) {
    return std::any_of(others.begin(), others.end(),
                       [&rate](const auto& other) { return Covers(other.first, rate.first); });
  });
  rates.insert(others.begin(), others.end());
}

}  // namespace

double LinkMap::HostRate(const std::string& helper) const {
  return FindOrAny(hosts, helper, Topology::Host().link_rate);
}

double LinkMap::UplinkRate(const std::string& rack) const {
  return FindOrAny(uplinks, rack, HostRate(kAny));
}

double LinkMap::PathRate(const std::string& from, const std::string& to) const {
  return FindPath(paths, from, to);
}

double LinkMap::RackPathRate(const std::string& from, const std::string& to) const {
  return FindPath(rack_paths, from, to);
}

void LinkMap::Override(const LinkMap& other) {
  coordinator::Override(hosts, other.hosts);
  coordinator::Override(uplinks, other.uplinks);
  coordinator::Override(paths, other.paths);
  coordinator::Override(rack_paths, other.rack_paths);
}

}  // namespace stripeline::coordinator
