#pragma once

#include "cli/objects/catalogue.h"
#include "cli/objects/layout.h"

namespace stripeline::cli {

struct PutReport {
  wire::Manifest manifest;
  Helpers holders;  // By block index, the same in every group.
};

// Stores all that `input` gives, and returns once it is durable. A failure leaves no object.
Result<PutReport> Put(Catalogue& catalogue, const std::string& name, const Layout& layout,
                      int input);

}  // namespace stripeline::cli
