#pragma once

#include <CLI/App.hpp>

namespace stripeline::cli {

// Adds `rebuild`, which repairs a block group from files, with no cluster. It runs when `app`
// parses its arguments, and sets `exit_status`, which must live as long as `app`.
void AddRebuildCommand(CLI::App& app, int& exit_status);

}  // namespace stripeline::cli
