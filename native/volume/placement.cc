#include "volume/placement.h"

#include <map>
#include <set>

namespace stripeline::volume {
namespace {

// Takes at most `per_rack` from each rack, the least loaded first, and gives their indices.
std::vector<size_t> Pick(const Members& helpers, const std::vector<int>& loads, size_t count,
                         size_t per_rack) {
  std::map<std::string, std::vector<size_t>> by_rack;
  for (size_t i = 0; i < helpers.size(); ++i) by_rack[helpers[i].rack()].push_back(i);
  std::vector<std::pair<double, std::vector<size_t>>> offers;
  for (auto& [rack, nodes] : by_rack) {
    std::ranges::stable_sort(nodes, {}, [&](size_t i) { return loads[i]; });
    nodes.resize(std::min(nodes.size(), per_rack));
    double load = 0;
    for (const size_t i : nodes) load += loads[i];
    offers.emplace_back(load / static_cast<double>(nodes.size()), nodes);
  }
  std::ranges::sort(offers);
  std::vector<size_t> picked;
  for (const auto& [load, nodes] : offers) picked.insert(picked.end(), nodes.begin(), nodes.end());
  picked.resize(std::min(picked.size(), count));
  return picked;
}

}  // namespace

std::vector<Members> PlaceGroups(const Geometry& geometry, Members helpers) {
  std::ranges::sort(helpers, {}, [](const Member& m) { return std::tie(m.rack(), m.name()); });
  const size_t slots = geometry.slots();
  const size_t rack_failures = std::max(geometry.spec().rack_failures(), 1U);
  std::vector<int> loads(helpers.size());
  std::vector<Members> groups(geometry.spec().groups());
  for (size_t group = 0; group < groups.size(); ++group) {
    std::vector<size_t> picked;
    for (size_t per_rack = std::max<size_t>(geometry.code().parity_units() / rack_failures, 1);
         picked.size() < slots; ++per_rack) {
      picked = Pick(helpers, loads, slots, per_rack);
    }
    std::ranges::sort(picked);
    for (size_t slot = 0; slot < slots; ++slot) {
      const size_t chosen = picked[(slot + group) % slots];
      ++loads[chosen];
      groups[group].push_back(helpers[chosen]);
    }
  }
  return groups;
}

std::optional<Member> ChooseSpare(const Config& config, int slot, const Members& candidates,
                                  uint64_t seed) {
  const auto rank = [&](const Member& candidate) {
    const bool same_rack = candidate.rack() == config.members(slot).rack();
    const auto neighbours = std::ranges::count(config.members(), candidate.rack(), &Member::rack);
    constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
    return std::tuple(neighbours - (same_rack ? 1 : 0), !same_rack,
                      (candidate.node() ^ seed) * kMixer);
  };
  const auto best = std::ranges::min_element(candidates, {}, rank);
  return best == candidates.end() ? std::nullopt : std::optional(*best);
}

LogPlace PlaceLog(const Geometry& geometry, const Config& config, int slot) {
  const auto rack = [&](int member) -> const std::string& { return config.members(member).rack(); };
  // Going round from the slot spreads the load, and changes little when a member comes or goes.
  std::vector<int> unused;
  for (int step = 0; step < geometry.slots(); ++step) {
    const int member = (slot + step) % geometry.slots();
    if (Has(config.present(), member)) unused.push_back(member);
  }
  const auto take = [&](auto prefers) {
    auto chosen = std::ranges::find_if(unused, prefers);
    if (chosen == unused.end()) chosen = unused.begin();
    const int member = *chosen;
    unused.erase(chosen);
    return member;
  };
  const int head = take([&](int member) { return rack(member) == rack(slot); });
  const auto beside_head = [&](int member) { return rack(member) == rack(head); };
  // Each slot of a rack has another of the next rack's nodes for its far copy.
  const auto neighbours = std::ranges::count(config.members(), rack(head), &Member::rack);
  std::ranges::stable_partition(unused, [&](int member) {
    return (member - slot + geometry.slots()) % geometry.slots() >= neighbours;
  });

  LogPlace place;
  place.set_head(head);
  Mask holders = Bit(head);
  std::set<std::string> racks = {rack(head)};
  while (std::popcount(holders) < static_cast<int>(geometry.spec().copies()) && !unused.empty()) {
    const bool spreads = racks.size() <= geometry.spec().rack_failures();
    const bool has_neighbour = std::ranges::any_of(unused, beside_head);
    const int holder = take([&](int member) {
      if (spreads) return !racks.contains(rack(member));
      return has_neighbour ? beside_head(member) : racks.contains(rack(member));
    });
    holders |= Bit(holder);
    racks.insert(rack(holder));
  }
  Mask witnesses = 0;
  while (std::popcount(holders | witnesses) <= geometry.code().parity_units() && !unused.empty()) {
    witnesses |= Bit(take(beside_head));
  }
  place.set_holders(holders);
  place.set_witnesses(witnesses);
  return place;
}

std::optional<int> SlotOf(const google::protobuf::RepeatedPtrField<Member>& members, uint64_t node,
                          uint64_t since) {
  for (int slot = 0; slot < members.size(); ++slot) {
    if (members[slot].node() == node && members[slot].since() == since) return slot;
  }
  return std::nullopt;
}

}  // namespace stripeline::volume
