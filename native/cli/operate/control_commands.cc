#include "cli/operate/control_commands.h"

#include <nlohmann/json.hpp>

#include "base/contains.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "cli/common/parallel.h"
#include "cli/common/table.h"
#include "cli/operate/roster.h"
#include "wire/control_call.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::cli {
namespace {

using Unreached = std::map<std::string, std::string>;  // Why, by helper.

Result<wire::Control> CapControl(const char* key, const char* option, const std::string& typed,
                                 uint64_t least) {
  wire::Control control;
  control.set_key(key);
  const std::string word = LowerCase(Trimmed(typed));
  control.set_withdrawn(word == "default");
  if (control.withdrawn() || word == "none") return control;
  const std::optional<uint64_t> bytes = ParseBytes(word);
  if (!bytes || (*bytes != 0 && *bytes < least) || *bytes > 1024 * kGiB) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "{} is bytes a second, from {} to 1TiB, or `none`, or `default` for the "
                     "settings file's; not \"{}\"",
                     option, FormatBytes(least), typed);
  }
  control.set_value(*bytes);
  return control;
}

// They name nobody yet.
Result<std::vector<wire::Control>> WantedControls(const ControlArguments& arguments) {
  std::vector<wire::Control> wanted;
  if (arguments.position) {
    wanted.emplace_back().set_key(kOffControl);
    wanted.back().set_value(*arguments.position == "off" ? 1 : 0);
  }
  if (arguments.bandwidth) {
    SL_ASSIGN(wanted.emplace_back(),
              CapControl(kBandwidthControl, "--bandwidth", *arguments.bandwidth, kLeastBandwidth));
  }
  const bool names_some = !arguments.nodes.empty() || !arguments.racks.empty();
  if (wanted.empty() ? names_some : names_some == arguments.all) {
    return Error{ErrorCode::kInvalidArgument,
                 wanted.empty()
                     ? "--node and --rack go with on, off or --bandwidth"
                     : "say whom it is for: either --all, or --node NAME and --rack RACK"};
  }
  if (arguments.rack_bandwidth) {
    SL_ASSIGN(wanted.emplace_back(), CapControl(kRackBandwidthControl, "--rack-bandwidth",
                                                *arguments.rack_bandwidth, kLeastRackBandwidth));
  }
  return wanted;
}

// `names` is empty for everyone.
wire::ControlList AddressTo(const std::vector<wire::Control>& wanted,
                            const std::vector<std::string>& names, int64_t unix_ms) {
  wire::ControlList change;
  for (wire::Control control : wanted) {
    control.set_updated_unix_ms(unix_ms);
    const bool is_everyones = names.empty() || control.key() == kRackBandwidthControl;
    for (const std::string& name : is_everyones ? std::vector<std::string>(1) : names) {
      (*change.add_controls() = control).set_helper(name);
    }
  }
  return change;
}

// Without the coordinator all helpers are told, so that any of them can pass it on later.
Unreached TellHelpers(const Roster& roster, const std::vector<std::string>& names,
                      const TlsPtr& tls, const wire::ControlList& change, bool coordinator_knows) {
  const auto is_meant = [&names](const std::string& name) {
    return names.empty() || Contains(names, name);
  };
  std::vector<std::string> told;
  for (const auto& [name, member] : roster.members) {
    if (!coordinator_knows || is_meant(name)) told.push_back(name);
  }
  wire::ControlCall call;
  *call.mutable_change() = change;
  const std::vector<Status> outcomes = InParallel(told.size(), [&](size_t i) -> Status {
    SL_ASSIGN(const wire::ControlReply reply,
              CallHelper(roster.members.at(told[i]).address, tls, call, kHelperPatience));
    if (reply.helper().id() == told[i]) return {};
    return MakeError(ErrorCode::kUnavailable, "{} answers at its address", reply.helper().id());
  });
  Unreached unreached;
  for (size_t i = 0; i < told.size(); ++i) {
    if (!outcomes[i].ok() && is_meant(told[i])) unreached[told[i]] = outcomes[i].error().message;
  }
  return unreached;
}

// The live helpers that report another position than the one wanted.
Unreached Laggards(const Roster& roster) {
  Unreached laggards;
  if (!roster.status) return laggards;
  for (const wire::HelperStatus& each : roster.status->helpers()) {
    const wire::HelperInfo& helper = each.helper();
    const bool should_be_off = roster.controls.ValueOf(kOffControl, helper.name()) > 0U;
    if (each.alive() && helper.switched_off() != should_be_off) {
      laggards[helper.name()] = should_be_off ? "it is still on" : "it is still off";
    }
  }
  return laggards;
}

std::string CapText(const std::optional<uint64_t>& cap) {
  return !cap ? "default" : *cap == 0 ? "none" : FormatBytes(*cap) + "/s";
}

std::string ControlsJson(const Roster& roster, const Unreached& unreached,
                         const std::string& error) {
  const auto cap = [&roster](const char* key, const std::string& name) {
    const std::optional<uint64_t> value = roster.controls.ValueOf(key, name);
    return value ? nlohmann::json(*value) : nlohmann::json();
  };
  nlohmann::json object = {{"helpers", nlohmann::json::array()},
                           {"unreached", unreached},
                           {"rack_bandwidth", cap(kRackBandwidthControl, "")}};
  for (const auto& [name, member] : roster.members) {
    object["helpers"].push_back({{"name", name},
                                 {"rack", member.rack},
                                 {"switched_off", roster.controls.ValueOf(kOffControl, name) > 0U},
                                 {"bandwidth", cap(kBandwidthControl, name)}});
  }
  if (!error.empty()) object["error"] = error;
  return JsonText(object);
}

std::string ControlsText(const Roster& roster, const std::vector<std::string>& names,
                         const Unreached& unreached) {
  std::vector<TableRow> rows = {{"HELPER", "RACK", "SWITCH", "BANDWIDTH", "NOT YET TOLD"}};
  size_t off = 0;
  for (const auto& [name, member] : roster.members) {
    const bool is_off = roster.controls.ValueOf(kOffControl, name) > 0U;
    off += is_off ? 1 : 0;
    if (!names.empty() && !Contains(names, name)) continue;
    rows.push_back({name, member.rack, is_off ? "OFF" : "on",
                    CapText(roster.controls.ValueOf(kBandwidthControl, name)),
                    unreached.contains(name) ? unreached.at(name) : ""});
    if (unreached.empty()) rows.back().pop_back();
  }
  if (unreached.empty()) rows.front().pop_back();
  return fmt::format("{}Switched off: {} of {} helpers. The cap on racks: {}.\n", Table(rows), off,
                     roster.members.size(),
                     CapText(roster.controls.ValueOf(kRackBandwidthControl, "")));
}

// Empty if the change is in force, or will be as soon as a dead helper returns.
std::string Shortfall(const Roster& roster, const Unreached& unreached, bool coordinator_knows) {
  const auto count = std::ranges::count_if(unreached, [&](const auto& each) {
    return !coordinator_knows || !roster.members.at(each.first).dead;
  });
  if (count == 0) return "";
  return fmt::format(
      "{} of the helpers did not confirm; they learn of it from the coordinator, or run this again",
      count);
}

Result<int> Control(const ClusterArguments& cluster, const rpc::CoordinatorAddress& coordinator,
                    const ControlArguments& arguments, const std::vector<wire::Control>& wanted) {
  SL_ASSIGN(Roster roster, Roster::Fetch(cluster, coordinator));
  if (roster.silence) {
    const Error silence = *roster.silence;
    if (roster.members.empty()) {
      return MakeError(silence.code,
                       "{}; and no helper answers at {}: name one with --via HOST:PORT",
                       silence.message, cluster.helpers);
    }
    Warn(silence.message + "; going on without it");
  }
  SL_ASSIGN(const std::vector<std::string> names, roster.Select(arguments.nodes, arguments.racks));

  Unreached unreached = Laggards(roster);
  std::string error;
  if (!wanted.empty()) {
    const wire::ControlList change = AddressTo(wanted, names, roster.controls.NextUnixMillis());
    SL_TRY(roster.controls.Merge(change));
    const Status told = roster.status ? ChangeControls(coordinator, change) : Status();
    if (!told.ok() && IsCertificateRefusal(told.error().code)) return told.error();
    const bool coordinator_knows = roster.status && told.ok();
    unreached =
        TellHelpers(roster, names, coordinator.tls, roster.controls.List(), coordinator_knows);
    error = Shortfall(roster, unreached, coordinator_knows);
    if (!roster.is_whole && (arguments.all || !arguments.racks.empty())) {
      error =
          "only the helpers named by --via were told, since they have restarted and know no "
          "others; name one that has run since the coordinator stopped";
    }
  }
  if (!error.empty()) Fail(kExitFailure, error, /*json=*/false);
  return Print(cluster.json ? ControlsJson(roster, unreached, error)
                            : ControlsText(roster, names, unreached),
               error.empty() ? kExitSuccess : kExitFailure);
}

}  // namespace

int RunControl(const ClusterArguments& cluster, const ControlArguments& arguments) {
  const Result<std::vector<wire::Control>> wanted = WantedControls(arguments);
  if (!wanted.ok()) return Fail(kExitUsage, wanted.error().message, cluster.json);
  return WithCoordinator(cluster, [&](const rpc::CoordinatorAddress& coordinator) {
    const Result<int> exit_status = Control(cluster, coordinator, arguments, *wanted);
    return exit_status.ok() ? *exit_status
                            : Fail(kExitFailure, exit_status.error().message, cluster.json);
  });
}

}  // namespace stripeline::cli
