#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace stripeline::cli {

// Adds `plan`, which plans the repair that a file describes, and prints the choice and its reason.
// It sets `exit_status` when it has run.
void AddPlanCommand(CLI::App& app, int& exit_status);

}  // namespace stripeline::cli
