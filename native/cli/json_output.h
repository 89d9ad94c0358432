// What commands print with --json: one object and a line end. Scripts rely on these fields.
#pragma once

#include <string>
#include <string_view>

#include "wire/coordinator.pb.h"

namespace stripeline::cli {

std::string StatusJson(const wire::StatusReply& status);
std::string ResolvedGroupJson(const wire::HeldGroup& group);
std::string ErrorJson(std::string_view message);

}  // namespace stripeline::cli
