#include "cli/operate/cluster_checks.h"

#include <algorithm>

#include "base/version.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/parallel.h"
#include "wire/control_call.h"
#include "wire/exchange.h"
#include "wire/outcomes.h"
#include "wire/peer.pb.h"
#include "wire/read.pb.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::cli {
namespace {

constexpr std::string_view kNoRack = "/default-rack";
constexpr std::chrono::seconds kStandbyPatience(4);
constexpr int64_t kMostSkewMs = 60'000;

void CheckHeldGroups(const wire::StatusReply& status, Findings& findings) {
  if (status.held().empty()) return;
  findings.Add({"held",
                fmt::format("the blocks of {} held groups disagree, so stock must not repair them",
                            status.held_size()),
                "`stripeline status` lists them. Run `stripeline verify --fix` on their files, and "
                "then `stripeline release`."});
}

void CheckExpiry(int64_t expiry_unix_ms, const char* whose, const std::string& node,
                 Findings& findings) {
  if (!ExpiresSoon(expiry_unix_ms)) return;
  findings.Add(
      {"certificates",
       fmt::format("the {} certificate expires within {} days", whose, kCertificateWarningDays),
       "Issue a new one, and replace the files. No restart is needed."},
      node);
}

void CheckPlugin(const wire::HelperInfo& helper, bool has_datanodes, Findings& findings) {
  const std::string& reason = helper.stock_reason();
  if (has_datanodes && helper.datanode_id().empty()) {
    findings.Add(
        {"plugin", "no DataNode is attached to the helper",
         "Start the DataNode with the plugin, with dfs.datanode.stripeline.socket equal to "
         "the helper's socket, and as the helper's user."},
        helper.name());
  } else if (reason == "secure_cluster") {
    findings.Add(
        {"certificates", "the DataNode is secure and its helper has no TLS, so it stays stock",
         "Make certificates with `stripeline certs`, and set tls_ca, tls_certificate and tls_key."},
        helper.name());
  } else if (!reason.empty()) {
    findings.Add(
        {"plugin", "the plugin stays stock: " + reason,
         "The DataNode's log says why. `stripeline doctor --hadoop-classpath` checks its jars."},
        helper.name());
  }
  if (helper.switched_off()) {
    findings.Add({"switch", "switched off, so stock does the repairs",
                  "`stripeline switch on` takes that back.", true},
                 helper.name());
  }
}

Status CheckClientPort(const std::string& text, const TlsPtr& tls) {
  if (text.empty()) return {};
  SL_ASSIGN(const Address address, Address::Parse(text));
  SL_ASSIGN(Socket socket, Socket::Dial(address, tls));
  ControlChannel channel(std::move(socket), AttemptId{});
  wire::ReadCall ping;
  ping.set_protocol_version(kProtocolVersion);
  wire::DriverMessage first;
  first.set_read_call(ping.SerializeAsString());
  SL_TRY(channel.Send(first));
  wire::ReadReply reply;
  return AwaitMessage(channel, reply, kHelperPatience);
}

// The next in order of names, so that every helper is called by one.
std::string NeighbourOf(const Roster& roster, const std::string& name) {
  auto next = roster.members.find(name);
  do {
    if (++next == roster.members.end()) next = roster.members.begin();
  } while (next->second.dead && next->first != name);
  return next->first;
}

std::vector<Findings::Finding> Examine(const Roster& roster, const std::string& name,
                                       const TlsPtr& tls) {
  wire::ControlCall call;
  call.set_with_flaws(true);
  call.set_reach(NeighbourOf(roster, name));
  const std::string& address = roster.members.at(name).address;
  const Result<wire::ControlReply> reply = CallHelper(address, tls, call, kHelperPatience);
  if (!reply.ok() && IsCertificateRefusal(reply.error().code)) {
    return {{"certificates", reply.error().message,
             "Give it and this command certificates from one CA."}};
  }
  if (!reply.ok() || reply->helper().id() != name) {
    return {{"reachability",
             reply.ok() ? reply->helper().id() + " answers at its address" : reply.error().message,
             "Start the helper, open its port, or set its listen and advertise to an address that "
             "other hosts reach."}};
  }
  std::vector<Findings::Finding> found;
  for (const wire::Flaw& flaw : reply->flaws())
    found.push_back({flaw.check(), flaw.problem(), flaw.remedy()});
  if (std::abs(static_cast<double>(reply->now_unix_ms()) - static_cast<double>(UnixMillis())) >
      kMostSkewMs) {
    found.push_back({"clocks",
                     "its clock is over a minute from this host's, and holds are ordered by time",
                     "Run NTP on both."});
  }
  if (const Status open = CheckClientPort(roster.members.at(name).client_address, tls);
      !open.ok()) {
    found.push_back({"reachability", "clients cannot reach it: " + open.error().message,
                     "Open the port of client_listen to HDFS's clients."});
  }
  return found;
}

}  // namespace

void CheckStatus(const wire::StatusReply& status, bool has_datanodes, Findings& findings) {
  if (!status.redis_connected()) {
    findings.Add(
        {"redis",
         "the coordinator cannot use Redis, so it saves nothing and no standby can take over",
         "Start Redis, or correct redis_url and its password. The coordinator's log names the "
         "cause."});
  }
  if (status.helpers().empty()) {
    findings.Add(
        {"helpers", "no helper has registered",
         "Start stripeline-helper beside each DataNode, with this coordinator's address."});
  }
  CheckHeldGroups(status, findings);
  CheckExpiry(status.certificate_expiry_unix_ms(), "coordinator's", "", findings);
  const bool has_racks = std::ranges::any_of(status.helpers(), [](const auto& each) {
    return each.alive() && each.helper().rack() != kNoRack;
  });
  for (const wire::HelperStatus& each : status.helpers()) {
    const wire::HelperInfo& helper = each.helper();
    if (!each.alive()) {
      findings.Add(
          {"helpers", "the helper is dead, or cannot reach the coordinator",
           "Start it, or see its log. One that is gone for good is forgotten after 7 days."},
          helper.name());
      continue;
    }
    CheckPlugin(helper, has_datanodes, findings);
    CheckExpiry(helper.certificate_expiry_unix_ms(), "helper's", helper.name(), findings);
    if (has_racks && helper.rack() == kNoRack) {
      findings.Add(
          {"racks", "it has no rack though others have, so its traffic is planned wrongly",
           "Add the host to Hadoop's topology and restart its DataNode, or set the helper's rack."},
          helper.name());
    }
    if (helper.version() != status.version()) {
      findings.Add(
          {"versions",
           fmt::format("it runs {}, and the coordinator {}", helper.version(), status.version()),
           "They work together. Finish the upgrade to get all of the later one.", true},
          helper.name());
    }
  }
}

void CheckHelpers(const Roster& roster, const std::vector<std::string>& names, const TlsPtr& tls,
                  Findings& findings) {
  std::vector<std::vector<Findings::Finding>> found(names.size());
  InParallel(names.size(), [&](size_t i) {
    if (!roster.members.at(names[i]).dead) found[i] = Examine(roster, names[i], tls);
    return Status();
  });
  for (size_t i = 0; i < names.size(); ++i) {
    for (const Findings::Finding& finding : found[i]) findings.Add(finding, names[i]);
  }
}

void CheckCoordinators(const rpc::CoordinatorAddress& coordinator, Findings& findings) {
  if (coordinator.addresses.size() == 1) return;
  size_t active = 0;
  for (const Address& address : coordinator.addresses) {
    const rpc::CoordinatorAddress one{{address}, coordinator.tls};
    const Result<wire::StatusReply> status = FetchStatus(one, {}, kStandbyPatience);
    if (status.ok()) {
      ++active;
    } else if (status.error().code != ErrorCode::kUnavailable ||
               !rpc::CoordinatorChannel(one).StandsBy(kStandbyPatience)) {
      findings.Add({"coordinator", status.error().message,
                    "Start that coordinator, or take it off the list."});
    }
  }
  if (active > 1) {
    findings.Add({"coordinator", fmt::format("{} coordinators are active", active),
                  "Give all the same redis_url, and let each reach that Redis."});
  }
}

void CheckDependents(const Roster& roster, const TlsPtr& tls, Findings& findings) {
  if (!roster.status) return;
  CheckHeldGroups(*roster.status, findings);
  const auto& helpers = roster.status->helpers();
  wire::ControlCall call;
  call.set_with_dependents(true);
  std::vector<wire::ControlReply> replies(helpers.size());
  const std::vector<Status> outcomes = InParallel(replies.size(), [&](size_t i) -> Status {
    const std::string& address = helpers[static_cast<int>(i)].helper().address();
    SL_ASSIGN(replies[i], CallHelper(address, tls, call, kHelperPatience));
    return {};
  });
  for (size_t i = 0; i < replies.size(); ++i) {
    const wire::HelperInfo& helper = helpers[static_cast<int>(i)].helper();
    if (!outcomes[i].ok()) {
      findings.Add({"helpers", "the helper does not answer, so what it stores was not checked",
                    "Start it once more. If its host is gone for good, ignore this."},
                   helper.name());
    } else if (!helper.datanode_id().empty()) {
      findings.Add({"settings", "a DataNode or chunkserver still uses the helper",
                    "Take the plugin out of dfs.datanode.plugins, or the relay out of QFS's "
                    "settings, and restart it."},
                   helper.name());
    }
    for (const wire::Flaw& flaw : replies[i].flaws()) {
      findings.Add({flaw.check(), flaw.problem(), flaw.remedy()}, helper.name());
    }
  }
}

}  // namespace stripeline::cli
