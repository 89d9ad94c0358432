#include "cli/archive_command.h"

#include <CLI/CLI.hpp>

#include "cli/tool_command.h"

namespace stripeline::cli {
namespace {

CLI::App& AddConversion(CLI::App& app, const char* name, const char* summary,
                        const char* main_class, int& exit_status) {
  CLI::App& command = AddToolCommand(app, name, summary, main_class, exit_status);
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
  AddSwitch(command, "--dry-run", "Only show what would be done, and the change in space");
  AddSwitch(command, "--yes", "Do not ask before swapping");
  AddSwitch(command, "--quiet", "List only the files that failed");
  command.footer(
      "Each file is replaced by a checked copy, which has a new file id. A stock HDFS stream that "
      "is\n"
      "open across that swap can read wrong bytes, as after any copy and rename.");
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
