#include "cli/status/status_commands.h"

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/common/coordinator_client.h"
#include "cli/common/output.h"
#include "cli/status/json_output.h"
#include "cli/status/links_command.h"
#include "cli/status/status_watch.h"
#include "cli/status/text_output.h"

namespace stripeline::cli {
namespace {

constexpr uint64_t kMaxBlockIndex = 255;

// As typed.
struct StatusArguments {
  bool watch = false;
  std::string group;
  std::vector<std::string> indices;
};

int RunStatus(const ClusterArguments& cluster, const StatusArguments& typed) {
  if (typed.watch) return WatchStatus(cluster);
  return RunOnCluster(cluster,
                      [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
                        SL_ASSIGN(const wire::StatusReply status, FetchStatus(coordinator, {}));
                        return cluster.json ? StatusJson(status) : StatusText(status);
                      });
}

int Resolve(const ClusterArguments& cluster, const wire::ResolveGroupRequest& request) {
  return RunOnCluster(cluster,
                      [&](const rpc::CoordinatorAddress& coordinator) -> Result<std::string> {
                        SL_ASSIGN(const wire::HeldGroup group, ResolveGroup(coordinator, request));
                        return cluster.json ? ResolvedGroupJson(group) : ResolvedGroupText(group);
                      });
}

int RunTrust(const ClusterArguments& cluster, const StatusArguments& typed) {
  wire::ResolveGroupRequest request;
  request.set_name(typed.group);
  for (const std::string& text : typed.indices) {
    const std::optional<uint64_t> index = ParseUnsigned(Trimmed(text));
    if (!index || *index > kMaxBlockIndex) {
      return Fail(
          kExitUsage,
          fmt::format("INDEX must be a block's place in its group, from 0 to {}, not \"{}\"",
                      kMaxBlockIndex, text),
          cluster.json);
    }
    request.add_trusted(*index);
  }
  return Resolve(cluster, request);
}

int RunRelease(const ClusterArguments& cluster, const StatusArguments& typed) {
  wire::ResolveGroupRequest request;
  request.set_name(typed.group);
  request.set_release(true);
  return Resolve(cluster, request);
}

}  // namespace

void AddStatusCommands(CLI::App& app, ClusterArguments& cluster, int& exit_status) {
  const auto typed = std::make_shared<StatusArguments>();
  const auto add = [&](const char* name, const char* summary,
                       int (*run)(const ClusterArguments&, const StatusArguments&)) {
    CLI::App* command = app.add_subcommand(name, summary);
    command->add_flag("--json", cluster.json, "Print one JSON object");
    command->footer(kCoordinatorFooter);
    command->callback([&cluster, &exit_status, typed, run] { exit_status = run(cluster, *typed); });
    return command;
  };
  add("status", "Show helpers, repair counts, running repairs and held groups", RunStatus)
      ->add_flag("--watch", typed->watch,
                 "Follow recovery until Ctrl-C or, with --json, until nothing is left to repair");
  add("links", "Show the link rates that plans are made with",
      [](const ClusterArguments& asked, const StatusArguments& /*typed*/) {
        return RunLinks(asked);
      });
  CLI::App* trust = add("trust", "Name the blocks of a held group that repairs may use", RunTrust);
  CLI::App* release = add("release", "Lift the hold on a group", RunRelease);

  for (CLI::App* command : {trust, release}) {
    command->add_option("GROUP", typed->group, "pool:blk_id, or just blk_id")->required();
  }
  trust->add_option("INDEX", typed->indices, "Each block's place in the group, from 0")
      ->required()
      ->delimiter(',');
}

}  // namespace stripeline::cli
