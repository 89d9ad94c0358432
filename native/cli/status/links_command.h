#pragma once

#include "cli/common/cluster.h"

namespace stripeline::cli {

// Prints the coordinator's link rates, and returns the exit status.
int RunLinks(const ClusterArguments& arguments);

}  // namespace stripeline::cli
