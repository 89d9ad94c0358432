#pragma once

#include "cli/common/cluster.h"

#include <CLI/App.hpp>

namespace stripeline::cli {

// Adds `archive` and `restore`, which become our Hadoop tools. They set `exit_status` only if those
// cannot start.
void AddArchiveCommands(CLI::App& app, const ClusterArguments& cluster, int& exit_status);

}  // namespace stripeline::cli
