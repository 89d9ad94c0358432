// What `status`, `trust` and `release` print with --json. Scripts rely on these fields.
#pragma once

#include <string>

#include "wire/coordinator.pb.h"

namespace stripeline::cli {

std::string StatusJson(const wire::StatusReply& status);
std::string ResolvedGroupJson(const wire::HeldGroup& group);

}  // namespace stripeline::cli
