#pragma once

#include "cli/common/cluster.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace stripeline::cli {

// Adds `status`, `links`, `trust` and `release`, which set `exit_status` when they have run.
void AddStatusCommands(CLI::App& app, ClusterArguments& cluster, int& exit_status);

}  // namespace stripeline::cli
