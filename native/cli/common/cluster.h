// What the commands that ask the coordinator share.
#pragma once

#include <functional>
#include <string>

#include "wire/tls/credentials.h"

namespace stripeline::rpc {
struct CoordinatorAddress;
}

namespace stripeline::cli {

// Ends the help of such a command.
inline constexpr const char* kCoordinatorFooter =
    "--coordinator HOST:PORT, or STRIPELINE_COORDINATOR, says whom to ask.";

// As typed.
struct ClusterArguments {
  std::string coordinator = "127.0.0.1:9892";
  std::string helpers = "127.0.0.1:9890";  // Whom to ask while no coordinator answers.
  TlsFiles tls;
  bool json = false;
};

// Prints what `ask` makes of the coordinator's answer, and returns the exit status.
using ClusterCall = std::function<Result<std::string>(const rpc::CoordinatorAddress& coordinator)>;
int RunOnCluster(const ClusterArguments& arguments, const ClusterCall& ask);
// For a command that prints for itself, and returns its exit status.
int WithCoordinator(const ClusterArguments& arguments,
                    const std::function<int(const rpc::CoordinatorAddress& coordinator)>& run);

}  // namespace stripeline::cli
