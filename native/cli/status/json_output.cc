#include "cli/status/json_output.h"

#include <nlohmann/json.hpp>

#include "cli/common/json_text.h"
#include "wire/outcomes.h"

namespace stripeline::cli {
namespace {

using Json = nlohmann::json;

Json Describe(const wire::HelperStatus& status) {
  const wire::HelperInfo& helper = status.helper();
  const bool tls = CertificateDaysLeft(helper).has_value();
  return {{"name", helper.name()},
          {"rack", helper.rack()},
          {"rack_from_namenode", status.rack_from_namenode()},
          {"alive", status.alive()},
          {"address", helper.address()},
          {"client_address", helper.client_address()},
          {"tls", tls},
          {"certificate_expiry_unix_ms", tls ? Json(helper.certificate_expiry_unix_ms()) : Json()},
          {"certificate_expires_soon", CertificateExpiresSoon(helper)},
          {"datanode_id", helper.datanode_id()},
          {"version", helper.version()},
          {"slots", helper.slots()},
          {"slots_in_use", helper.slots_in_use()},
          {"switched_off", helper.switched_off()},
          {"bandwidth", helper.bandwidth()},
          {"volume_log_bytes", helper.volume_log_bytes()},
          {"stock_reason", helper.stock_reason()}};
}

Json Describe(const Outcomes& outcomes) {
  return {{"pipelined", outcomes.pipelined},
          {"fell_back", outcomes.fell_back.total},
          {"failed", outcomes.failed.total},
          {"no_spare", outcomes.no_spare},
          {"fell_back_reasons", outcomes.fell_back.reasons},
          {"failed_reasons", outcomes.failed.reasons}};
}

Json Describe(const wire::RunningRepair& repair) {
  return {{"group", repair.group()},
          {"helper", repair.helper()},
          {"done_bytes", repair.done_bytes()},
          {"total_bytes", repair.total_bytes()}};
}

Json Describe(const wire::JobCard& job) {
  return {{"kind", job.kind()},
          {"owner", job.owner()},
          {"done_bytes", job.done_bytes()},
          {"total_bytes", job.total_bytes()},
          {"running_groups", job.running_groups()}};
}

Json Describe(const wire::HeldGroup& group) {
  return {{"name", group.name()},
          {"reason", group.reason()},
          {"trusted", std::vector<uint32_t>(group.trusted().begin(), group.trusted().end())},
          {"wrong", std::vector<uint32_t>(group.wrong().begin(), group.wrong().end())}};
}

Json Describe(const wire::Recovery& recovery) {
  const bool counted = recovery.state() != wire::Recovery::STATE_UNKNOWN;
  const auto count = [counted](auto value) { return counted ? Json(value) : Json(); };
  const std::optional<double> seconds_left = SecondsLeft(recovery);
  return {{"current", recovery.state() == wire::Recovery::STATE_CURRENT},
          {"detail", recovery.detail()},
          {"needed", count(BlocksNeeded(recovery))},
          {"ordered", count(recovery.backlog().ordered())},
          {"missing", count(recovery.backlog().missing())},
          {"peak", count(recovery.peak())},
          {"blocks_per_second", count(recovery.blocks_per_second())},
          {"seconds_left", seconds_left ? Json(*seconds_left) : Json()}};
}

template <typename Messages>
Json DescribeAll(const Messages& messages) {
  Json list = Json::array();
  for (const auto& message : messages) list.push_back(Describe(message));
  return list;
}

}  // namespace

std::string StatusJson(const wire::StatusReply& status) {
  Json object = {{"helpers", DescribeAll(status.helpers())},
                 {"repairs", Describe(OutcomesOf(status, "repairs"))},
                 {"reads", Describe(OutcomesOf(status, "reads"))},
                 {"running", DescribeAll(status.running())},
                 {"held", DescribeAll(status.held())},
                 {"jobs", DescribeAll(status.jobs())},
                 {"coordinator", status.coordinator()},
                 {"rack_bandwidth", status.rack_bandwidth()},
                 {"redis_connected", status.redis_connected()}};
  if (status.has_recovery()) object["recovery"] = Describe(status.recovery());
  return JsonText(object);
}

std::string ResolvedGroupJson(const wire::HeldGroup& group) {
  Json object = Describe(group);
  object["released"] = group.released();
  return JsonText(object);
}

}  // namespace stripeline::cli
