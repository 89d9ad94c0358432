#pragma once

#include <optional>

#include "cli/common/cluster.h"

namespace stripeline::cli {

// As typed.
struct DoctorArguments {
  std::vector<std::string> nodes;
  std::optional<std::string> hadoop_classpath;
  bool uninstall = false;
  bool no_hdfs = false;
};

int RunDoctor(const ClusterArguments& cluster, const DoctorArguments& arguments);

}  // namespace stripeline::cli
