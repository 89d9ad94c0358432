#pragma once

#include <map>

#include "cli/objects/helper_link.h"

namespace stripeline::cli {

// Takes from `free`, which is not empty, a helper in the rack that has the fewest of `holders`.
// `seed` orders equals, and orders racks alike in every call, so that blocks go round them in turn.
Helper TakeFromEmptiestRack(Helpers& free, const Helpers& holders, uint64_t seed);

using Places = std::map<int, Helper>;  // By block index.

// Matches as many blocks as possible to one of their `holders` each, and no helper to two blocks.
Places MatchToDistinctHelpers(const std::map<int, Helpers>& holders);

}  // namespace stripeline::cli
