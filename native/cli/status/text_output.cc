#include "cli/status/text_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "cli/common/table.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

constexpr std::string_view kHeldRemedy = R"(
The surviving blocks of a held group disagree, so a repair from all of them
could install wrong data. `stripeline verify --fix` on its file replaces the
wrong blocks that the code can name. Once you know which are right, either:
  stripeline trust GROUP INDEX...   repair from those blocks only
  stripeline release GROUP          lift the hold, for stock repair too
)";

std::string DataNodeOf(const wire::HelperInfo& helper) {
  if (helper.switched_off()) return "stock: switched off";
  if (!helper.stock_reason().empty()) return "stock: " + helper.stock_reason();
  return helper.datanode_id();
}

std::string HelpersSection(const wire::StatusReply& status) {
  if (status.helpers().empty()) return "\nNo helper has registered yet.\n";
  std::vector<TableRow> rows = {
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
  std::vector<TableRow> rows = {{"HELPER", "EXPIRES"}};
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
  std::vector<TableRow> rows = {{"WORK", "PIPELINED", "NO SPARE", "FELL BACK", "FAILED"}};
  for (const char* work : {"repairs", "reads"}) {
    const Outcomes outcomes = OutcomesOf(status, work);
    rows.push_back({work, std::to_string(outcomes.pipelined), std::to_string(outcomes.no_spare),
                    WithReasons(outcomes.fell_back), WithReasons(outcomes.failed)});
  }
  return "\nBlocks repaired and ranges read\n" + Table(rows);
}

std::string RunningSection(const wire::StatusReply& status) {
  if (status.running().empty()) return "";
  std::vector<TableRow> rows = {{"GROUP", "HELPER", "DONE"}};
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
  std::vector<TableRow> rows = {{"GROUP", "TRUSTED", "WRONG", "REASON"}};
  for (const wire::HeldGroup& group : status.held()) {
    rows.push_back({group.name(), fmt::to_string(fmt::join(group.trusted(), ",")),
                    fmt::to_string(fmt::join(group.wrong(), ",")), group.reason()});
  }
  return fmt::format("\n*** HELD GROUPS: {} ***\n{}{}", status.held_size(), Table(rows),
                     kHeldRemedy);
}

}  // namespace

std::string StatusText(const wire::StatusReply& status) {
  return fmt::format("Coordinator {} on {}; {}\n{}{}{}{}{}", Printable(status.version()),
                     Printable(status.coordinator()),
                     status.redis_connected() ? "Redis is connected"
                                              : "Redis is DOWN, so a restart would lose history",
                     HelpersSection(status), OutcomesSection(status), RunningSection(status),
                     CertificatesSection(status), HeldSection(status));
}

std::string ResolvedGroupText(const wire::HeldGroup& group) {
  if (group.released()) return fmt::format("Released {}.\n", Printable(group.name()));
  return fmt::format("The next repair of {} uses only blocks {}.\n", Printable(group.name()),
                     fmt::join(group.trusted(), ", "));
}

}  // namespace stripeline::cli
