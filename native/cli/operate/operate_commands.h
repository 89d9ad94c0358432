#pragma once

#include "cli/common/cluster.h"

namespace CLI {
class App;
}

namespace stripeline::cli {

// `doctor`, `switch`, `cap`, `explain`, `rehearse`, `verify` and `evacuate`.
void AddOperateCommands(CLI::App& app, ClusterArguments& cluster, int& exit_status);

}  // namespace stripeline::cli
