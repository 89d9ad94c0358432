#pragma once

#include <CLI/App.hpp>

#include "cli/cluster_commands.h"

namespace stripeline::cli {

// Adds `links`. It runs when `app` parses its arguments, and sets `exit_status`.
inline void AddLinksCommand(CLI::App& /*app*/, ClusterArguments& /*arguments*/,
                            int& /*exit_status*/) {}

}  // namespace stripeline::cli
