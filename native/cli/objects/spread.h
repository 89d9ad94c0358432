#pragma once

#include "cli/objects/helper_link.h"

namespace stripeline::cli {

// Takes from `free`, which is not empty, a helper in the rack that has the fewest of `holders`.
// `seed` orders equals, and orders racks alike in every call, so that blocks go round them in turn.
Helper TakeFromEmptiestRack(Helpers& free, const Helpers& holders, uint64_t seed);

}  // namespace stripeline::cli
