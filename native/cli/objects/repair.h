#pragma once

#include "cli/objects/catalogue.h"
#include "coding/stripe.h"

namespace stripeline::cli {

struct RepairReport {
  struct Rebuilt {
    uint64_t group = 0;
    int index = 0;
    std::string helper;
    Indices sources;
    Indices spares;  // Those that vouched for the sources.
    std::string scheme;
  };

  uint64_t checked_blocks = 0;
  size_t restored_manifests = 0;
  std::vector<Rebuilt> rebuilt;
  std::vector<std::string> failures;  // At most one for each group.
};

// Has every block checked against the manifest where it lies, and has the helpers rebuild those of
// which no sound copy is on a live helper of its own. An empty `scheme` leaves the choice to their
// settings.
Result<RepairReport> Repair(Catalogue& catalogue, const Catalogue::Entry& entry,
                            const std::string& scheme);

}  // namespace stripeline::cli
