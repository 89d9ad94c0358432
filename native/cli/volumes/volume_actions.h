// What the `volume` commands and `mount` do. Each prints its result and returns the exit status.
#pragma once

#include "cli/common/cluster.h"

namespace stripeline::cli {

// As typed.
struct VolumeArguments {
  std::string name;
  std::string id;
  std::string size;
  std::string code = "rs-6-3";
  std::string block_size = "1MiB";
  int copies = 0;  // 0 is 3, or as many as the code allows.
  int rack_failures = -1;
  std::string budget = "0.5%";
  std::string max_age = "60s";
  uint64_t max_dirty_stripes = 100'000;
  std::string commit_plan = "cheapest";
  bool no_grouping = false;
  bool yes = false;
  std::string folder;
  std::vector<std::string> helpers;
};

int RunVolumeCreate(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunVolumeList(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunVolumeDelete(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunVolumeCommit(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunVolumeScrub(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunVolumeSalvage(const ClusterArguments& cluster, const VolumeArguments& typed);
int RunMount(const ClusterArguments& cluster, const VolumeArguments& typed);

}  // namespace stripeline::cli
