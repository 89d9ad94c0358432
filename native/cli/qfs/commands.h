// What `archive`, `write` and `commit` do on qfs:// paths. Each returns the exit status.
#pragma once

#include "cli/common/cluster.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace stripeline::cli {

int RunQfsArchive(const CLI::App& command, const ClusterArguments& cluster);
int RunQfsWrite(const CLI::App& command);
int RunQfsCommit(const CLI::App& command);

}  // namespace stripeline::cli
