#include "cli/objects/spread.h"

#include <algorithm>
#include <tuple>

namespace stripeline::cli {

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

}  // namespace stripeline::cli
