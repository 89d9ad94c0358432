#pragma once

#include "cli/common/cluster.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace stripeline::cli {

// `volume` with its own commands, and `mount`.
void AddVolumeCommands(CLI::App& app, ClusterArguments& arguments, int& exit_status);

}  // namespace stripeline::cli
