// What `status`, `trust` and `release` print for a person. Peers' control characters are escaped.
#pragma once

#include <string>

#include "base/address.h"
#include "wire/coordinator.pb.h"

namespace stripeline::cli {

// Held groups come last, where a long list of helpers cannot scroll them away.
std::string StatusText(const wire::StatusReply& status);
std::string ResolvedGroupText(const wire::HeldGroup& group);

}  // namespace stripeline::cli
