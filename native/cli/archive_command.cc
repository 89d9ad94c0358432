#include "cli/archive_command.h"

#include <CLI/CLI.hpp>

#include "cli/cluster_commands.h"
#include "cli/exit_status.h"
#include "cli/hadoop_tool.h"

namespace stripeline::cli {
namespace {

// The tool checks the values, since `hadoop jar` can run it too.
std::vector<std::string> WordsOf(const CLI::App& command) {
  std::vector<std::string> words;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& value : option->results()) {
      if (option->get_positional()) {
        words.push_back(value.starts_with('-') ? "./" + value : value);
      } else {
        words.push_back(option->get_name() +
                        (option->get_items_expected_max() == 0 ? "" : "=" + value));
      }
    }
  }
  return words;
}

CLI::Option* AddValue(CLI::App& command, const char* name, const char* type,
                      const std::string& summary) {
  return command.add_option(name)->description(summary)->type_name(type);
}

CLI::App& AddConversion(CLI::App& app, const char* name, const char* summary,
                        const char* main_class, int& exit_status) {
  CLI::App& command = *app.add_subcommand(name, summary);
  AddValue(command, "PATH", "", "Files, directories or globs in HDFS")
      ->expected(0, -1)
      ->allow_extra_args();
  AddValue(command, "--files-from", "FILE", "A local list of more paths, one on each line");
  AddValue(command, "--exclude", "GLOB", "Leave out this name or, with a slash, this path")
      ->take_all();
  AddValue(command, "--to", "DIR", "Make copies under DIR, and leave the sources alone");
  AddValue(command, "--deadline", "TIME", "Stop after this long, such as 6h");
  AddValue(command, "--bandwidth", "SIZE", "Convert at most so many bytes a second");
  AddValue(command, "--namenode-calls", "N",
           "Make at most so many calls a second; by default 1000");
  AddValue(command, "--jobs", "N", "How many files to work on at once; by default 12");
  AddValue(command, "--keytab", "FILE", "Log in with this keytab, as --principal");
  AddValue(command, "--principal", "NAME", "The Kerberos user of --keytab");
  command.add_flag("--dry-run")
      ->description("Only show what would be done, and the change in space");
  command.add_flag("--yes")->description("Do not ask before swapping");
  command.add_flag("--quiet")->description("List only the files that failed");
  command.add_flag("--json")->description("Print one JSON object");
  // The tool would take --yes=no for --yes.
  for (const char* flag : {"--dry-run", "--yes", "--quiet", "--json"})
    command.get_option(flag)->disable_flag_override();
  command.footer(
      "Each file is replaced by a checked copy, which has a new file id. A stock HDFS stream that "
      "is\n"
      "open across that swap can read wrong bytes, as after any copy and rename.");
  command.callback([&command, main_class, &exit_status] {
    exit_status = Fail(kExitFailure, RunHadoopTool(main_class, WordsOf(command)).message,
                       command.count("--json") > 0);
  });
  return command;
}

}  // namespace

void AddArchiveCommands(CLI::App& app, int& exit_status) {
  CLI::App& archive =
      AddConversion(app, "archive", "Turn replicated HDFS files into erasure-coded ones",
                    "io.stripeline.hdfs.archive.Archive", exit_status);
  AddValue(archive, "--policy", "NAME", "Such as RS-6-3-1024k")->required();
  AddValue(archive, "--min-size", "SIZE", "Leave out smaller files; by default 64MiB");
  AddValue(archive, "--older-than", "AGE",
           "Leave out files changed or read since; by default 7d; 0 turns it off");
  CLI::App& restore =
      AddConversion(app, "restore", "Turn erasure-coded HDFS files into replicated ones",
                    "io.stripeline.hdfs.archive.Restore", exit_status);
  AddValue(restore, "--replication", "N", "By default, dfs.replication");
  AddValue(restore, "--min-size", "SIZE", "Leave out smaller files");
  AddValue(restore, "--older-than", "AGE", "Leave out files changed or read since");
}

}  // namespace stripeline::cli
