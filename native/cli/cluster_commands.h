// The commands that ask the coordinator. Each prints its result and returns the exit status.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stripeline::cli {

// As typed.
struct ClusterArguments {
  std::string coordinator = "127.0.0.1:9892";
  bool json = false;
  std::string group;
  std::vector<std::string> indices;
};

int RunStatus(const ClusterArguments& arguments);
int RunTrust(const ClusterArguments& arguments);
int RunRelease(const ClusterArguments& arguments);

// Prints `message` on standard error and, with `json`, as an object on standard output.
// Returns `exit_status`.
int Fail(int exit_status, std::string_view message, bool json);

}  // namespace stripeline::cli
