#include "cli/hadoop/write_commands.h"

#include "cli/hadoop/tool_command.h"
#include "cli/qfs/commands.h"

namespace stripeline::cli {

void AddWriteCommands(CLI::App& app, int& exit_status) {
  CLI::App& writable = AddToolCommand(
      app, "writable", "Allow flush, append and overwrite of coded files under an HDFS directory",
      "io.stripeline.hdfs.tools.Writable", exit_status);
  AddValue(writable, "DIR", "", "The directory")->required();
  AddSwitch(writable, "--off", "Take that back. Pending writes stay until they are committed");

  CLI::App& write =
      AddToolCommand(app, "write", "Overwrite part of a coded file from standard input",
                     "io.stripeline.hdfs.tools.Write", exit_status, RunQfsWrite);
  AddValue(write, "PATH", "", "An HDFS file under a writable directory, or qfs://HOST:PORT/FILE")
      ->required();
  AddValue(write, "--offset", "N", "Where the bytes go, such as 4096 or 3MiB")->required();
  write.footer("The bytes are durable when it ends. Stock HDFS clients see them after `commit`.");

  CLI::App& commit = AddToolCommand(app, "commit", "Fold pending writes into coded files",
                                    "io.stripeline.hdfs.tools.Commit", exit_status, RunQfsCommit);
  AddValue(commit, "PATH", "", "A file, or a directory with all that is under it")->required();
  AddSwitch(commit, "--recover", "Take over from a writer, dead or not, that holds a file");
  commit.footer(
      "An HDFS file with overwrites is replaced by a copy, which has a new file id. A stock "
      "stream\n"
      "that is open across that swap can mix old and new bytes.");
}

}  // namespace stripeline::cli
