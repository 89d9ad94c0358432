#include "cli/operate/roster.h"

#include <set>

#include "base/text.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/parallel.h"
#include "wire/control_call.h"

namespace stripeline::cli {
namespace {

// Short, since the switch is for when things are going wrong.
constexpr std::chrono::seconds kRosterDeadline(4);

void AskHelpers(const std::vector<Address>& helpers, const TlsPtr& tls, Roster& roster) {
  wire::ControlCall call;
  call.set_with_roster(true);
  std::vector<wire::ControlReply> replies(helpers.size());
  InParallel(helpers.size(), [&](size_t i) -> Status {
    SL_ASSIGN(replies[i], CallHelper(helpers[i].ToString(), tls, call, kHelperPatience));
    return {};
  });
  for (const wire::ControlReply& reply : replies) {
    std::ignore = roster.controls.Merge(reply.controls());
    roster.is_whole |= !reply.roster().empty();
    for (const wire::Node& each : reply.roster()) {
      roster.members[each.id()] = {each.rack(), each.helper_address()};
    }
  }
  for (size_t i = 0; i < helpers.size(); ++i) {
    if (!replies[i].has_helper()) continue;
    const wire::Node& own = replies[i].helper();
    roster.members.try_emplace(own.id(), Roster::Member{own.rack()}).first->second.address =
        helpers[i].ToString();
  }
}

bool IsNamedBy(const std::string& typed, const std::string& name) {
  const std::string whole = LowerCase(name);
  return typed == whole || typed == whole.substr(0, whole.find('.'));
}

}  // namespace

Result<Roster> Roster::Fetch(const ClusterArguments& arguments,
                             const rpc::CoordinatorAddress& coordinator) {
  const Result<std::vector<Address>> helpers = Address::ParseList(arguments.helpers);
  if (!helpers.ok()) return helpers.error().Within("--via or STRIPELINE_VIA");
  Roster roster;
  Result<wire::StatusReply> status = FetchStatus(coordinator, {}, kRosterDeadline);
  if (!status.ok()) {
    roster.silence = status.error();
    AskHelpers(*helpers, coordinator.tls, roster);
    return roster;
  }
  SL_TRY(roster.controls.Merge(status->controls()));
  for (const wire::HelperStatus& each : status->helpers()) {
    roster.members[each.helper().name()] = {each.helper().rack(), each.helper().address(),
                                            each.helper().client_address(), !each.alive()};
  }
  roster.status = *std::move(status);
  roster.is_whole = true;
  return roster;
}

Result<std::vector<std::string>> Roster::Select(const std::vector<std::string>& nodes,
                                                const std::vector<std::string>& racks) const {
  std::set<std::string> chosen;
  for (const std::string& node : nodes) {
    std::vector<std::string> matches;
    for (const auto& [name, member] : members) {
      if (members.contains(node) ? name == node : IsNamedBy(LowerCase(Trimmed(node)), name))
        matches.push_back(name);
    }
    if (matches.size() != 1) {
      return MakeError(ErrorCode::kNotFound,
                       "{} helper is named \"{}\"; `stripeline switch` lists them",
                       matches.empty() ? "no" : "more than one", node);
    }
    chosen.insert(matches.front());
  }
  for (const std::string& rack : racks) {
    size_t matches = 0;
    for (const auto& [name, member] : members) {
      if (member.rack != rack && member.rack != "/" + rack) continue;
      chosen.insert(name);
      ++matches;
    }
    if (matches == 0) {
      return MakeError(ErrorCode::kNotFound,
                       "no helper is in rack \"{}\"; `stripeline switch` lists the racks", rack);
    }
  }
  return std::vector(chosen.begin(), chosen.end());
}

}  // namespace stripeline::cli
