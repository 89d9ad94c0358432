// `stripeline switch` and `stripeline cap`. Each prints its result and returns the exit status.
#pragma once

#include <optional>

#include "cli/common/cluster.h"

namespace stripeline::cli {

// As typed. With no change, the controls are only shown.
struct ControlArguments {
  std::optional<std::string> position;  // "on" or "off".
  std::optional<std::string> bandwidth;
  std::optional<std::string> rack_bandwidth;
  std::vector<std::string> nodes;
  std::vector<std::string> racks;
  bool all = false;
};

int RunControl(const ClusterArguments& cluster, const ControlArguments& arguments);

}  // namespace stripeline::cli
