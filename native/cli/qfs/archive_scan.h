#pragma once

#include "cli/qfs/archive_report.h"

namespace stripeline::cli {

struct QfsScan {
  std::vector<QfsSource> sources;
  std::vector<std::string> drafts;  // Of other jobs, dead or alive.
};

// Finds the files to archive, and reports all others. An error means that QFS does not answer.
Result<QfsScan> ScanForArchival(qfs::Metaserver& metaserver, const QfsArchiveOptions& options,
                                QfsArchiveReport& report);

}  // namespace stripeline::cli
