#include "cli/objects/object_commands.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/objects/run_commands.h"

namespace stripeline::cli {

void AddObjectCommands(CLI::App& app, ClusterArguments& arguments, int& exit_status) {
  const auto typed = std::make_shared<ObjectArguments>();
  const auto add = [&](const char* name, const char* summary, auto run) {
    CLI::App* command = app.add_subcommand(name, summary);
    command->add_flag("--json", arguments.json, "Print one JSON object");
    command->footer(kCoordinatorFooter);
    command->callback([&, typed, run] { exit_status = run(arguments, *typed); });
    return command;
  };

  CLI::App* put = add("put", "Store a file as a new object on the helpers' plain stores", RunPut);
  put->add_option("FILE", typed->file, "The file to store, or - for standard input")->required();
  put->add_option("NAME", typed->name, "The object's name, which must be new")->required();
  put->add_option("--code", typed->code, "Such as rs-10-4 or lrc-12-2-2")->capture_default_str();
  put->add_option("--block-size", typed->block_size, "Memory is this for each block of the code")
      ->type_name("SIZE")
      ->capture_default_str();

  CLI::App* get = add("get", "Read an object, decoding around lost and corrupt blocks", RunGet);
  get->add_option("NAME", typed->name, "The object")->required();
  get->add_option("FILE", typed->file, "The file to create or replace, or - for standard output")
      ->capture_default_str();

  CLI::App* cat =
      add("cat", "Write a range to standard output, rebuilding only that range", RunCat);
  cat->remove_option(cat->get_option("--json"));
  cat->add_option("NAME", typed->name, "An object, or a file as hdfs:///PATH")->required();
  cat->add_option("--offset", typed->offset, "Where the range starts")
      ->type_name("SIZE")
      ->capture_default_str();
  cat->add_option("--length", typed->length, "By default, to the end")->type_name("SIZE");

  CLI::App* repair = add("repair", "Find and rebuild objects' lost and corrupt blocks", RunRepair);
  repair->add_option("NAME", typed->names, "The objects; all, if none is named");
  repair->add_option("--scheme", typed->scheme, "As in `plan`; by default the helpers' setting");

  add("list", "Show the objects", RunList);
  CLI::App* remove = add("remove", "Remove an object for good", RunRemove);
  remove->add_option("NAME", typed->name, "The object")->required();
  for (CLI::App* command : {get, cat, remove}) {
    command->add_option("--id", typed->id, "Which one, if `list` shows several of this name");
  }
}

}  // namespace stripeline::cli
