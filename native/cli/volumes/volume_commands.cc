#include "cli/volumes/volume_commands.h"

#include <CLI/CLI.hpp>

#include "cli/volumes/volume_actions.h"

namespace stripeline::cli {

void AddVolumeCommands(CLI::App& app, ClusterArguments& arguments, int& exit_status) {
  const auto typed = std::make_shared<VolumeArguments>();
  const auto add = [&](CLI::App& parent, const char* name, const char* summary,
                       int (*run)(const ClusterArguments&, const VolumeArguments&)) {
    CLI::App* command = parent.add_subcommand(name, summary);
    command->add_flag("--json", arguments.json, "Print one JSON object");
    command->add_option("--helper", typed->helpers, "Ask this helper, and not the coordinator")
        ->type_name("HOST:PORT")
        ->allow_extra_args(false);
    command->footer(kCoordinatorFooter);
    command->callback([&, typed, run] { exit_status = run(arguments, *typed); });
    return command;
  };
  CLI::App& volume = *app.add_subcommand("volume", "Manage coded volumes that take small writes");
  volume.require_subcommand(1);

  CLI::App* create = add(volume, "create", "Create a sparse volume of fixed size", RunVolumeCreate);
  const auto option = [&](const char* name, const char* kind, std::string& value,
                          const char* summary) {
    return create->add_option(name, value, summary)->type_name(kind)->capture_default_str();
  };
  option("--size", "SIZE", typed->size, "Such as 10GiB")->required();
  option("--code", "CODE", typed->code, "One with more data than parity blocks");
  option("--block-size", "SIZE", typed->block_size, "A power of two, from 4KiB to 4MiB");
  create->add_option("--copies", typed->copies, "Of each write in the log, up to m+1; by default 3")
      ->check(CLI::Range(1, 64));
  create
      ->add_option("--rack-failures", typed->rack_failures, "That the copies survive; by default 1")
      ->check(CLI::Range(0, 63));
  option("--log-budget", "SIZE", typed->budget, "What may stay in the log: a size or a share");
  option("--max-age", "TIME", typed->max_age, "Commit a range that has not changed for so long");
  create->add_option("--max-dirty-stripes", typed->max_dirty_stripes, "Commit at about so many")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  option("--commit-plan", "PLAN", typed->commit_plan,
         "cheapest, or selective for no collector rack");
  create->add_flag("--no-grouping", typed->no_grouping, "Never move blocks between racks");

  add(volume, "list", "Show the volumes and their health", RunVolumeList);
  CLI::App* remove = add(volume, "delete", "Delete a volume for good", RunVolumeDelete);
  remove->add_option("--id", typed->id, "Which one, if `list` shows several of this name");
  CLI::App* commit =
      add(volume, "commit", "Move all pending writes into the blocks", RunVolumeCommit);
  CLI::App* scrub = add(volume, "scrub", "Check every block and parity, and heal", RunVolumeScrub);
  CLI::App* salvage =
      add(volume, "salvage", "Give up pending writes that have no copy left", RunVolumeSalvage);
  salvage->add_flag("--yes", typed->yes, "Accept that older bytes come back in their place");
  for (CLI::App* command : {create, remove, commit, scrub, salvage}) {
    command->add_option("NAME", typed->name, "The volume")->required();
  }

  CLI::App* mount = add(app, "mount", "Show each volume as a file, until Ctrl-C", RunMount);
  mount->remove_option(mount->get_option("--json"));
  mount->add_option("DIR", typed->folder, "An empty folder")->required();
}

}  // namespace stripeline::cli
