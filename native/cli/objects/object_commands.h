#pragma once

#include <CLI/App.hpp>

#include "cli/common/cluster.h"

namespace stripeline::cli {

// Adds `put`, `get`, `repair`, `list` and `remove`. They run when `app` parses its arguments, and
// set `exit_status`.
void AddObjectCommands(CLI::App& app, ClusterArguments& arguments, int& exit_status);

}  // namespace stripeline::cli
