#include "cli/operate/operate_commands.h"

#include <CLI/CLI.hpp>

#include "cli/hadoop/tool_command.h"
#include "cli/operate/control_commands.h"
#include "cli/operate/doctor_command.h"
#include "cli/operate/explain_command.h"

namespace stripeline::cli {
namespace {

std::optional<std::string> ValueIfGiven(const CLI::App& command, const char* name) {
  const CLI::Option* option = command.get_option_no_throw(name);
  return option == nullptr || option->empty() ? std::nullopt
                                              : std::optional(option->as<std::string>());
}

void AddList(CLI::App& command, const char* name, const char* type, const char* summary) {
  AddValue(command, name, type, summary)->take_all()->delimiter(',');
}

CLI::App& AddAsking(CLI::App& app, const char* name, const char* summary,
                    ClusterArguments& cluster) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.add_flag("--json", cluster.json, "Print one JSON object");
  return command;
}

void AddVia(CLI::App& command, ClusterArguments& cluster) {
  // CLI11 applies the variable for every subcommand, so the value counts only for the one that
  // runs.
  const auto take = [&command, &cluster](const std::string& helpers) {
    if (command.parsed()) cluster.helpers = helpers;
  };
  command
      .add_option_function<std::string>("--via", take,
                                        "Helpers to ask while no coordinator answers")
      ->type_name("HOST:PORT,...")
      ->envname("STRIPELINE_VIA")
      ->default_str(cluster.helpers);
}

CLI::App& AddControl(CLI::App& app, const char* name, const char* summary,
                     ClusterArguments& cluster, int& exit_status) {
  CLI::App& command = AddAsking(app, name, summary, cluster);
  AddList(command, "--node", "NAME,...", "For these helpers");
  AddList(command, "--rack", "RACK,...", "For the helpers that are now in these racks");
  AddSwitch(command, "--all", "For every helper, also those that join later");
  AddVia(command, cluster);
  command.footer("With no change it shows the present state. A change outlasts restarts.");
  command.callback([&command, &cluster, &exit_status] {
    exit_status = RunControl(
        cluster, {ValueIfGiven(command, "POSITION"), ValueIfGiven(command, "--bandwidth"),
                  ValueIfGiven(command, "--rack-bandwidth"), command["--node"]->results(),
                  command["--rack"]->results(), command.count("--all") > 0});
  });
  return command;
}

void AddDoctor(CLI::App& app, ClusterArguments& cluster, int& exit_status) {
  CLI::App& doctor = AddAsking(app, "doctor", "Check an installation, and give remedies", cluster);
  AddList(doctor, "--node", "NAME,...", "Leave out what is wrong only on other helpers' nodes");
  AddSwitch(doctor, "--uninstall", "Check instead that nothing depends on Stripeline any more");
  AddSwitch(doctor, "--no-hdfs", "Leave out the checks that need Hadoop");
  doctor.get_option("--uninstall")->excludes("--node");
  AddValue(doctor, "--hadoop-classpath", "PATH",
           "Check only that these Hadoop jars will do, with no cluster")
      ->excludes("--uninstall", "--node", "--no-hdfs");
  AddVia(doctor, cluster);
  doctor.footer("It exits with 1 if anything is wrong.");
  doctor.callback([&doctor, &cluster, &exit_status] {
    exit_status =
        RunDoctor(cluster, {doctor["--node"]->results(), ValueIfGiven(doctor, "--hadoop-classpath"),
                            doctor.count("--uninstall") > 0, doctor.count("--no-hdfs") > 0});
  });
}

CLI::App& AddUpkeep(CLI::App& app, const char* name, const char* summary, const char* main_class,
                    const char* jobs, int& exit_status) {
  CLI::App& command = AddToolCommand(app, name, summary, main_class, exit_status);
  AddValue(command, "--jobs", "N", jobs);
  AddValue(command, "--namenode-calls", "N",
           "Make at most so many calls a second; by default 1000");
  AddValue(command, "--keytab", "FILE", "Log in with this keytab, as --principal");
  AddValue(command, "--principal", "NAME", "The Kerberos user of --keytab");
  return command;
}

void AddUpkeepCommands(CLI::App& app, int& exit_status) {
  CLI::App& rehearse = AddUpkeep(
      app, "rehearse", "Time repairs of healthy blocks, and install nothing",
      "io.stripeline.hdfs.upkeep.Rehearse", "How many blocks at once; by default 1", exit_status);
  AddValue(rehearse, "PATH", "", "Where to look for coded files; by default /");
  AddList(rehearse, "--nodes", "NODE,...", "Use only these DataNodes: hosts, host:port or ids");
  AddValue(rehearse, "--blocks", "N", "How many to rebuild; by default 5");
  rehearse.footer("Run it as HDFS's superuser. It works while nodes are switched off.");

  CLI::App& verify = AddUpkeep(
      app, "verify", "Check the blocks of coded HDFS files against their parity",
      "io.stripeline.hdfs.upkeep.Verify", "How many groups at once; by default 4", exit_status);
  AddValue(verify, "PATH", "", "A file, or a directory with all that is under it")->required();
  AddValue(verify, "--bandwidth", "SIZE", "Check at most so many bytes of files a second");
  AddSwitch(verify, "--fix", "Replace wrong parity, as HDFS's superuser");
  AddSwitch(verify, "--force", "With --fix: replace wrong data blocks too");
  AddValue(verify, "--keep", "DIR",
           "Where in HDFS to keep what is replaced; by default /.stripeline-replaced");
  verify.footer("It exits with 1 if a group is left wrong, or could not be checked whole.");

  CLI::App& evacuate =
      AddUpkeep(app, "evacuate", "Rebuild a leaving DataNode's coded blocks from their peers",
                "io.stripeline.hdfs.upkeep.Evacuate",
                "How many blocks at once; by default as many as there are DataNodes", exit_status);
  AddValue(evacuate, "NODE", "", "DataNodes that are being decommissioned: hosts, host:port or ids")
      ->required()
      ->expected(1, -1)
      ->allow_extra_args();
  AddValue(evacuate, "--wait", "TIME", "Wait this long for the decommissioning to begin");
  evacuate.footer(
      "Run it as HDFS's superuser. HDFS goes on copying, and does whatever this leaves.");
}

}  // namespace

void AddOperateCommands(CLI::App& app, ClusterArguments& cluster, int& exit_status) {
  AddDoctor(app, cluster, exit_status);

  CLI::App& toggle =
      AddControl(app, "switch", "Send repairs and reads back to stock, or take them again", cluster,
                 exit_status);
  AddValue(toggle, "POSITION", "", "on or off")
      ->transform(CLI::IsMember({"on", "off"}, CLI::ignore_case));
  CLI::App& cap = AddControl(app, "cap", "Change the caps on bandwidth while the daemons run",
                             cluster, exit_status);
  AddValue(cap, "--bandwidth", "SIZE", "For each helper, a second: such as 20MB, none or default");
  AddValue(cap, "--rack-bandwidth", "SIZE", "The same for every rack's uplink");

  CLI::App& explain =
      AddAsking(app, "explain", "Tell what slowed a block's repair, or why it fell back", cluster);
  AddValue(explain, "BLOCK", "", "A block or its group, such as blk_-9223372036854775792")
      ->required();
  explain.callback([&explain, &cluster, &exit_status] {
    exit_status = RunExplain(cluster, explain["BLOCK"]->as<std::string>());
  });

  AddUpkeepCommands(app, exit_status);
}

}  // namespace stripeline::cli
