#include "cli/hadoop/archive_commands.h"

#include <CLI/CLI.hpp>

#include "cli/hadoop/tool_command.h"
#include "cli/qfs/commands.h"

namespace stripeline::cli {
namespace {

CLI::App& AddConversion(CLI::App& app, const char* name, const char* summary,
                        const char* main_class, int& exit_status, QfsRun on_qfs = nullptr) {
  CLI::App& command =
      AddToolCommand(app, name, summary, main_class, exit_status, std::move(on_qfs));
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
      "Unless it is done in place, each file is replaced by a checked copy with a new file id.\n"
      "A stock HDFS stream that is open across that swap can read wrong bytes, as after any copy\n"
      "and rename.");
  return command;
}

void AddGuard(CLI::App& app, int& exit_status) {
  CLI::App& guard =
      AddToolCommand(app, "guard", "Protect the HDFS files that were archived in place",
                     "io.stripeline.hdfs.guard.Guard", exit_status);
  AddValue(guard, "--interval", "TIME", "The pause between passes; by default 30s");
  AddValue(guard, "--safe-mode-wait", "TIME",
           "In safe mode, rebuild once no DataNode has joined for this long; by default 2m");
  AddValue(guard, "--passes", "N", "Stop after so many passes, and report the last");
  AddValue(guard, "--metrics-listen", "HOST:PORT", "By default 127.0.0.1:9895; `off` for none");
  AddValue(guard, "--namenode-calls", "N", "Make at most so many calls a second; by default 1000");
  AddValue(guard, "--jobs", "N", "How many stripes to mend at once; by default 12");
  AddValue(guard, "--keytab", "FILE", "Log in with this keytab, as --principal");
  AddValue(guard, "--principal", "NAME", "The Kerberos user of --keytab");
  guard.footer("It stays in the foreground, and runs as HDFS's superuser. A second one stands by.");
}

void AddChained(CLI::App& app, int& exit_status) {
  CLI::App& chained = AddToolCommand(
      app, "chained", "Have our client place new files under a directory for in-place archival",
      "io.stripeline.hdfs.tools.Chained", exit_status);
  AddValue(chained, "DIR", "", "The directory")->required();
  AddValue(chained, "--policy", "NAME", "The policy that they will be archived with");
  AddSwitch(chained, "--off", "Take that back");
}

}  // namespace

void AddArchiveCommands(CLI::App& app, const ClusterArguments& cluster, int& exit_status) {
  CLI::App& archive = AddConversion(
      app, "archive", "Turn replicated HDFS or qfs:// files into erasure-coded ones",
      "io.stripeline.hdfs.archive.Archive", exit_status,
      [&cluster](const CLI::App& command) { return RunQfsArchive(command, cluster); });
  AddValue(archive, "--policy", "NAME", "Such as RS-6-3-1024k")->required();
  AddValue(archive, "--min-size", "SIZE", "Leave out smaller files; by default 64MiB");
  AddValue(archive, "--older-than", "AGE",
           "Leave out files changed or read since; by default 7d; 0 turns it off");
  AddSwitch(archive, "--in-place",
            "Keep one replica of each block where it lies, and add parity. Stock clients cannot "
            "read a lost block until `stripeline guard` has rebuilt it, so that must always run");
  AddSwitch(archive, "--few-nodes", "With --in-place: encode each stripe on the fewest nodes");
  CLI::App& restore = AddConversion(
      app, "restore", "Turn erasure-coded and thinned HDFS files into replicated ones",
      "io.stripeline.hdfs.archive.Restore", exit_status);
  AddValue(restore, "--replication", "N", "By default, dfs.replication");
  AddValue(restore, "--min-size", "SIZE", "Leave out smaller files");
  AddValue(restore, "--older-than", "AGE", "Leave out files changed or read since");
  AddGuard(app, exit_status);
  AddChained(app, exit_status);
}

}  // namespace stripeline::cli
