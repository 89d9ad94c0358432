#pragma once

#include "cli/common/cluster.h"

namespace stripeline::cli {

// `status --watch`, as docs/coordinator.md describes it. Returns the exit status. Call it before
// any thread starts, since it takes SIGINT and SIGTERM for itself.
int WatchStatus(const ClusterArguments& arguments);

}  // namespace stripeline::cli
