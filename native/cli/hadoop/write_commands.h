#pragma once

#include <CLI/CLI.hpp>

namespace stripeline::cli {

// Adds `writable`, `write` and `commit`. Running one sets `exit_status`.
void AddWriteCommands(CLI::App& app, int& exit_status);

}  // namespace stripeline::cli
