#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "base/version.h"
#include "cli/common/cluster.h"
#include "cli/common/output.h"
#include "cli/hadoop/archive_commands.h"
#include "cli/hadoop/write_commands.h"
#include "cli/objects/object_commands.h"
#include "cli/operate/operate_commands.h"
#include "cli/plan/plan_command.h"
#include "cli/rebuild/rebuild_command.h"
#include "cli/setup/certs_command.h"
#include "cli/setup/setup_commands.h"
#include "cli/status/status_commands.h"
#include "cli/volumes/volume_commands.h"

namespace stripeline::cli {
namespace {

void AddTlsOptions(CLI::App& app, ClusterArguments& arguments) {
  const auto add = [&](const char* name, const char* variable, std::string& path,
                       const char* summary) {
    app.add_option(name, path, summary)
        ->type_name("FILE")
        ->envname(variable)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  };
  add("--tls-ca", "STRIPELINE_TLS_CA", arguments.tls.ca, "The cluster's CA, if it has TLS");
  add("--tls-certificate", "STRIPELINE_TLS_CERTIFICATE", arguments.tls.certificate,
      "Your certificate");
  add("--tls-key", "STRIPELINE_TLS_KEY", arguments.tls.key, "Your certificate's key");
}

int Run(int argc, char** argv) {
  ClusterArguments arguments;
  int exit_status = kExitSuccess;
  CLI::App app("Operates Stripeline, erasure-coding middleware for HDFS and QFS.", "stripeline");
  app.set_version_flag("--version", "stripeline " + std::string(ProductVersion()));
  app.add_option("--coordinator", arguments.coordinator, "The coordinator to ask, and any standbys")
      ->type_name("HOST:PORT,...")
      ->envname("STRIPELINE_COORDINATOR")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->capture_default_str();
  AddTlsOptions(app, arguments);
  app.fallthrough();  // Commands inherit this, so the options above may also follow them.
  app.require_subcommand(0, 1);
  AddStatusCommands(app, arguments, exit_status);
  AddOperateCommands(app, arguments, exit_status);
  AddObjectCommands(app, arguments, exit_status);
  AddVolumeCommands(app, arguments, exit_status);
  AddArchiveCommands(app, arguments, exit_status);
  AddWriteCommands(app, exit_status);
  AddCertsCommand(app, exit_status);
  AddPlanCommand(app, exit_status);
  AddRebuildCommand(app, exit_status);
  AddSetupCommands(app, arguments, exit_status);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    exit_status = app.exit(help_or_version, text);
    return Print(text.str(), exit_status);
  }
  if (!app.get_subcommands().empty()) return exit_status;
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace
}  // namespace stripeline::cli

int main(int argc, char** argv) {
  namespace cli = stripeline::cli;
  // A parse that fails may not have come to the flag.
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    return cli::Run(argc, argv);
  } catch (const CLI::ParseError& error) {
    return cli::Fail(cli::kExitUsage, std::string(error.what()) + "; see --help", json);
  } catch (const std::exception& error) {
    return cli::Fail(cli::kExitFailure, error.what(), json);
  }
}
