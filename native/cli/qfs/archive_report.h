#pragma once

#include <nlohmann/json.hpp>

#include "cli/qfs/archive_options.h"
#include "cli/qfs/conversion.h"

namespace stripeline::cli {

// What archival changes on the disks. It counts every replica, with its header.
struct QfsTotals {
  uint64_t files = 0;
  uint64_t data_bytes = 0;
  uint64_t bytes_before = 0;
  uint64_t bytes_after = 0;
  uint64_t chunks_before = 0;
  uint64_t chunks_after = 0;

  void Add(const QfsSource& source, const qfs::Striping& striping);
  std::string Describe() const;
};

// What became of each file: as lines while the job runs, or as one JSON object at its end.
class QfsArchiveReport {
 public:
  explicit QfsArchiveReport(const QfsArchiveOptions& options) : options_(options) {}

  void Archived(const QfsSource& source);
  void Skipped(const std::string& path, const char* code, const std::string& reason);
  void Failed(const std::string& path, const Error& error);
  // `outcome` is the whole job's. Returns the exit status.
  int Finish(const Status& outcome) const;

 private:
  std::string Named(const std::string& path) const {
    return QfsLocation{options_.metaserver, path}.ToString();
  }
  const char* verb() const { return options_.dry_run ? "would archive" : "archived"; }

  const QfsArchiveOptions& options_;
  QfsTotals totals_;
  nlohmann::json archived_ = nlohmann::json::array();
  nlohmann::json skipped_ = nlohmann::json::array();
  nlohmann::json failed_ = nlohmann::json::array();
};

}  // namespace stripeline::cli
