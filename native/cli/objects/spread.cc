#include "cli/objects/spread.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace stripeline::cli {
namespace {

// Matches block `index`, moving matched blocks to other holders of theirs if that makes room.
bool Match(int index, const std::map<int, Helpers>& holders, std::map<Helper, int>& block_of,
           std::set<Helper>& tried) {
  for (const Helper& holder : holders.at(index)) {
    if (!tried.insert(holder).second) continue;
    if (block_of.contains(holder) && !Match(block_of[holder], holders, block_of, tried)) continue;
    block_of[holder] = index;
    return true;
  }
  return false;
}

}  // namespace

Helper TakeFromEmptiestRack(Helpers& free, const Helpers& holders, uint64_t seed) {
  const auto lot = [seed](const std::string& name) {
    return std::hash<std::string>()(fmt::format("{}:{}", seed, name));
  };
  const auto rank = [&](const Helper& helper) {
    const auto same_rack = [&](const Helper& holder) { return holder->rack() == helper->rack(); };
    return std::tuple(std::count_if(holders.begin(), holders.end(), same_rack), lot(helper->rack()),
                      lot(helper->name()));
  };
  const auto best =
      std::min_element(free.begin(), free.end(),
                       [&](const Helper& a, const Helper& b) { return rank(a) < rank(b); });
  Helper taken = *best;
  free.erase(best);
  return taken;
}

Places MatchToDistinctHelpers(const std::map<int, Helpers>& holders) {
  std::map<Helper, int> block_of;
  for (const auto& [index, helpers] : holders) {
    std::set<Helper> tried;
    Match(index, holders, block_of, tried);
  }
  Places places;
  for (const auto& [helper, index] : block_of) places[index] = helper;
  return places;
}

}  // namespace stripeline::cli
