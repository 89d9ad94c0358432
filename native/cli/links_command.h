#pragma once

#include "cli/cluster_commands.h"

namespace stripeline::cli {

// Prints the coordinator's link rates, and returns the exit status.
int RunLinks(const ClusterArguments& arguments);

}  // namespace stripeline::cli
