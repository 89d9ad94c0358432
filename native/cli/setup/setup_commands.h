#pragma once

#include <CLI/App.hpp>

#include "cli/common/cluster.h"

namespace stripeline::cli {

// Adds `hadoop-settings`, `manual` and `completion`, which set `exit_status` when they have run.
void AddSetupCommands(CLI::App& app, const ClusterArguments& arguments, int& exit_status);

}  // namespace stripeline::cli
