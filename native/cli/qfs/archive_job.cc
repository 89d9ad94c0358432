#include <CLI/CLI.hpp>
#include <iostream>

#include "base/text.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/output.h"
#include "cli/qfs/archive_scan.h"
#include "cli/qfs/heartbeat.h"

namespace stripeline::cli {
namespace {

Result<QfsConverter::Plan> PlanConversion(const QfsArchiveOptions& options,
                                          const rpc::CoordinatorAddress& coordinator) {
  SL_ASSIGN(const wire::StatusReply status, FetchStatus(coordinator, {}));
  QfsConverter::Plan plan{options.striping, options.bytes_per_second};
  for (const wire::HelperStatus& each : status.helpers()) {
    const wire::HelperInfo& helper = each.helper();
    if (each.alive() && !helper.datanode_id().empty())
      plan.helpers[helper.datanode_id()] = helper.client_address();
  }
  const Code& code = options.striping.code();
  if (std::ssize(plan.helpers) >= code.units()) return plan;
  return MakeError(
      ErrorCode::kUnavailable,
      "{} needs {} chunkservers with a helper, but there are {}; see `stripeline status`",
      code.name(), code.units(), plan.helpers.size());
}

Status AskToSwap(const QfsArchiveOptions& options, const QfsScan& scan) {
  if (options.yes) return {};
  QfsTotals planned;
  for (const QfsSource& source : scan.sources) planned.Add(source, options.striping);
  std::cerr << "About to archive " << planned.Describe()
            << "\nEach is replaced by a checked copy with a new file id. Go on? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  answer = LowerCase(Trimmed(answer));
  if (answer == "y" || answer == "yes") return {};
  return MakeError(ErrorCode::kCancelled, "nothing was changed; answer yes, or give --yes");
}

Status RemoveAbandonedDrafts(qfs::Metaserver& metaserver, const QfsScan& scan,
                             QfsArchiveReport& report) {
  SL_ASSIGN(const std::vector<std::string> abandoned, FindAbandoned(metaserver, scan.drafts));
  for (const std::string& draft : abandoned) {
    const Status removed = metaserver.Remove(draft);
    if (!removed.ok() && removed.error().code != ErrorCode::kNotFound)
      report.Failed(draft, removed.error());
  }
  return {};
}

Status ArchiveOnQfs(const QfsArchiveOptions& options, const rpc::CoordinatorAddress& coordinator,
                    QfsArchiveReport& report) {
  const TimePoint start = Clock::now();
  qfs::Metaserver metaserver(options.metaserver, kQfsCallPatience);
  SL_ASSIGN(const QfsScan scan, ScanForArchival(metaserver, options, report));
  if (options.dry_run) {
    for (const QfsSource& source : scan.sources) report.Archived(source);
    return {};
  }
  SL_TRY(RemoveAbandonedDrafts(metaserver, scan, report));
  if (scan.sources.empty()) return {};
  SL_ASSIGN(QfsConverter::Plan plan, PlanConversion(options, coordinator));
  SL_ASSIGN(const auto converter, QfsConverter::Make(metaserver, std::move(plan), coordinator.tls));
  SL_TRY(AskToSwap(options, scan));
  for (const QfsSource& source : scan.sources) {
    if (options.deadline > Millis(0) && Clock::now() - start >= options.deadline) {
      report.Skipped(source.path, "deadline", "it was not reached in time");
    } else if (const Status converted = converter->Convert(source); converted.ok()) {
      report.Archived(source);
    } else if (converted.error().code == ErrorCode::kDisputed) {
      report.Skipped(source.path, "changed", converted.error().message);
    } else {
      report.Failed(source.path, converted.error());
    }
  }
  return {};
}

}  // namespace

int RunQfsArchive(const CLI::App& command, const ClusterArguments& cluster) {
  ClusterArguments arguments = cluster;
  arguments.json = command.count("--json") > 0;
  const Result<QfsArchiveOptions> options = QfsArchiveOptions::Read(command);
  if (!options.ok()) return Fail(kExitUsage, options.error().message, arguments.json);
  return WithCoordinator(arguments, [&](const rpc::CoordinatorAddress& coordinator) {
    QfsArchiveReport report(*options);
    return report.Finish(ArchiveOnQfs(*options, coordinator, report));
  });
}

}  // namespace stripeline::cli
