#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"
#include "cli/qfs/commands.h"
#include "cli/qfs/location.h"
#include "qfs/striping.h"

namespace stripeline::cli {

struct QfsArchiveOptions {
  qfs::Striping striping;
  Address metaserver;
  std::vector<std::string> paths;
  std::vector<std::string> exclusions;
  uint64_t min_bytes = 64 * kMiB;
  Millis min_age = std::chrono::days(7);
  Millis deadline{0};  // 0 is none.
  uint64_t bytes_per_second = 0;
  bool dry_run = false;
  bool yes = false;
  bool quiet = false;
  bool json = false;

  // It refuses those that only HDFS has.
  static Result<QfsArchiveOptions> Read(const CLI::App& command);
};

}  // namespace stripeline::cli
