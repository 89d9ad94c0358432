// The commands on objects. Each prints its result and returns the exit status.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/common/cluster.h"

namespace stripeline::cli {

// As typed.
struct ObjectArguments {
  std::string name;
  std::vector<std::string> names;
  std::string id;
  std::string file = "-";
  std::string code = "rs-6-3";
  std::string block_size = "8MiB";
  std::string scheme;
  std::string offset = "0";
  std::optional<std::string> length;
};

int RunPut(const ClusterArguments& cluster, const ObjectArguments& arguments);
int RunGet(const ClusterArguments& cluster, const ObjectArguments& arguments);
// The name may also be an hdfs:// path.
int RunCat(const ClusterArguments& cluster, const ObjectArguments& arguments);
int RunRepair(const ClusterArguments& cluster, const ObjectArguments& arguments);
int RunList(const ClusterArguments& cluster, const ObjectArguments& arguments);
int RunRemove(const ClusterArguments& cluster, const ObjectArguments& arguments);

}  // namespace stripeline::cli
