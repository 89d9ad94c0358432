#pragma once

#include <string>

namespace stripeline::cli {

// `stripeline plan`: plans the repair that a file describes, and prints the choice and its reason.
// Returns the exit status.
int RunPlan(const std::string& path, bool json);

}  // namespace stripeline::cli
