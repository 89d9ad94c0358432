#pragma once

#include <CLI/App.hpp>

namespace stripeline::cli {

// Adds `certs`, which sets `exit_status` when it has run.
void AddCertsCommand(CLI::App& app, int& exit_status);

}  // namespace stripeline::cli
