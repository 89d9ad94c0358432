#include "cli/text_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "cli/outcomes.h"
#include "cli/table.h"

namespace stripeline::cli {
namespace {

using Row = TableRow;

constexpr std::string_view kHeldRemedy = R"(
The surviving blocks of a held group disagree, so a repair from all of them
could install wrong data. Find out which blocks are right, then either:
  stripeline trust GROUP INDEX...   repair from those blocks only
  stripeline release GROUP          lift the hold, for stock repair too
)";

std::string DataNodeOf(const wire::HelperInfo& helper) {
  if (!helper.stock_reason().empty()) return "stock: " + helper.stock_reason();
  return helper.datanode_id();
}

std::string HelpersSection(const wire::StatusReply& status) {
  if (status.helpers().empty()) return "\nNo helper has registered yet.\n";
  std::vector<Row> rows = {
      {"NAME", "STATE", "RACK", "ADDRESS", "TLS", "SLOTS", "VERSION", "DATANODE"}};
  int alive = 0;
  std::string_view remedy;
  for (const wire::HelperStatus& each : status.helpers()) {
    const wire::HelperInfo& helper = each.helper();
    if (helper.stock_reason() == "secure_cluster") {
      remedy =
          "A secure DataNode stays stock until its helper has TLS; see stripeline certs --help.\n";
    }
    alive += each.alive() ? 1 : 0;
    rows.push_back({helper.name(), each.alive() ? "alive" : "DEAD", helper.rack(), helper.address(),
                    CertificateDaysLeft(helper) ? "yes" : "no",
                    fmt::format("{}/{}", helper.slots_in_use(), helper.slots()), helper.version(),
                    DataNodeOf(helper)});
  }
  return fmt::format("\nHelpers: {} of {} alive\n{}{}", alive, status.helpers_size(), Table(rows),
                     remedy);
}

std::string CertificatesSection(const wire::StatusReply& status) {
  std::vector<Row> rows = {{"HELPER", "EXPIRES"}};
  for (const wire::HelperStatus& each : status.helpers()) {
    if (!CertificateExpiresSoon(each.helper())) continue;
    const int64_t days = CertificateDaysLeft(each.helper()).value_or(0);
    const std::string when = days < 2 ? "within 2 days" : fmt::format("in {} days", days);
    rows.push_back({each.helper().name(), days < 0 ? "EXPIRED" : when});
  }
  if (rows.size() == 1) return "";
  return fmt::format(
      "\n*** CERTIFICATES TO RENEW: {} ***\n{}\nIssue new ones, as with stripeline certs, and "
      "replace the files. No restart is needed.\n",
      rows.size() - 1, Table(rows));
}

std::string WithReasons(const Outcomes::ByReason& group) {
  if (group.reasons.empty()) return "0";
  std::vector<std::string> parts;
  parts.reserve(group.reasons.size());
  for (const auto& [reason, count] : group.reasons) {
    parts.push_back(fmt::format("{} {}", count, reason));
  }
  return fmt::format("{} ({})", group.total, fmt::join(parts, ", "));
}

std::string OutcomesSection(const wire::StatusReply& status) {
  std::vector<Row> rows = {{"WORK", "PIPELINED", "NO SPARE", "FELL BACK", "FAILED"}};
  for (const char* work : {"repairs", "reads"}) {
    const Outcomes outcomes = OutcomesOf(status, work);
    rows.push_back({work, std::to_string(outcomes.pipelined), std::to_string(outcomes.no_spare),
                    WithReasons(outcomes.fell_back), WithReasons(outcomes.failed)});
  }
  return "\nBlocks repaired and ranges read\n" + Table(rows);
}

std::string RunningSection(const wire::StatusReply& status) {
  if (status.running().empty()) return "";
  std::vector<Row> rows = {{"GROUP", "HELPER", "DONE"}};
  for (const wire::RunningRepair& repair : status.running()) {
    const auto total = static_cast<double>(repair.total_bytes());
    const double done = std::min(static_cast<double>(repair.done_bytes()), total);
    const int percent = total == 0 ? 0 : static_cast<int>(100 * done / total);
    rows.push_back(
        {repair.group(), repair.helper(), fmt::format("{}% of {:.1f} MiB", percent, total / kMiB)});
  }
  return fmt::format("\nRunning repairs: {}\n{}", status.running_size(), Table(rows));
}

std::string HeldSection(const wire::StatusReply& status) {
  if (status.held().empty()) return "";
  std::vector<Row> rows = {{"GROUP", "TRUSTED", "WRONG", "REASON"}};
  for (const wire::HeldGroup& group : status.held()) {
    rows.push_back({group.name(), fmt::to_string(fmt::join(group.trusted(), ",")),
                    fmt::to_string(fmt::join(group.wrong(), ",")), group.reason()});
  }
  return fmt::format("\n*** HELD GROUPS: {} ***\n{}{}", status.held_size(), Table(rows),
                     kHeldRemedy);
}

std::string RoughDuration(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  if (seconds < 2 * kMinute) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 2 * kHour) return fmt::format("{:.0f} min", seconds / kMinute);
  return fmt::format("{:.1f} h", seconds / kHour);
}

std::string ProgressOf(const wire::Recovery& recovery) {
  const uint64_t needed = BlocksNeeded(recovery);
  const uint64_t peak = std::max(recovery.peak(), needed);
  if (peak == 0) return "No block needs repair";
  std::string done = fmt::format("{} of {} blocks repaired ({}%)", peak - needed, peak,
                                 100 * (peak - needed) / peak);
  if (needed == 0) return done;
  const std::optional<double> seconds = SecondsLeft(recovery);
  if (!seconds) return done + ", no rate yet";
  return fmt::format("{}, {:.2f} blocks/s, {} left", done, recovery.blocks_per_second(),
                     RoughDuration(*seconds));
}

}  // namespace

std::string StatusText(const wire::StatusReply& status, const Address& coordinator) {
  return fmt::format("Coordinator {} at {}; {}\n{}{}{}{}{}", Printable(status.version()),
                     coordinator.ToString(),
                     status.redis_connected() ? "Redis is connected"
                                              : "Redis is DOWN, so a restart would lose history",
                     HelpersSection(status), OutcomesSection(status), RunningSection(status),
                     CertificatesSection(status), HeldSection(status));
}

std::string RecoveryLine(const wire::Recovery& recovery) {
  if (recovery.state() == wire::Recovery::STATE_UNKNOWN) return "No count: " + recovery.detail();
  if (recovery.state() != wire::Recovery::STATE_CURRENT) {
    return fmt::format("No new count (the last was {}): {}", BlocksNeeded(recovery),
                       recovery.detail());
  }
  const uint64_t missing = recovery.backlog().missing();
  return ProgressOf(recovery) + (missing == 0 ? "" : fmt::format("; {} MISSING", missing));
}

std::string ResolvedGroupText(const wire::HeldGroup& group) {
  if (group.released()) return fmt::format("Released {}.\n", Printable(group.name()));
  return fmt::format("The next repair of {} uses only blocks {}.\n", Printable(group.name()),
                     fmt::join(group.trusted(), ", "));
}

}  // namespace stripeline::cli
