#include "cli/setup/setup_commands.h"

#include <filesystem>

#include "cli/common/output.h"
#include "cli/hadoop/hadoop_tool.h"
#include "cli/setup/hadoop_settings.h"
#include "cli/setup/self_description.h"

namespace stripeline::cli {
namespace {

int PrintHadoopSettings(const std::string& socket, const std::string& tls_ca, bool json) {
  const Result<std::string> jar = FindJar();
  if (!jar.ok()) return Fail(kExitFailure, jar.error().message, json);
  const auto absolute = [](const std::string& path) {
    return path.empty() ? path : std::filesystem::absolute(path).string();
  };
  const HadoopSetup setup{.jar = *jar, .socket = absolute(socket), .tls_ca = absolute(tls_ca)};
  return Print(json ? HadoopSettingsJson(setup) : HadoopSettingsText(setup), kExitSuccess);
}

}  // namespace

void AddSetupCommands(CLI::App& app, const ClusterArguments& arguments, int& exit_status) {
  CLI::App* settings =
      app.add_subcommand("hadoop-settings", "Print what to add to Hadoop's settings");
  const CLI::Option* socket =
      settings->add_option("--socket", "The helper's `socket`, if it is not the default")
          ->type_name("FILE");
  const CLI::Option* json = settings->add_flag("--json")->description("Print one JSON object");
  settings->footer("It changes nothing. With --tls-ca, clients are told to use TLS.");
  settings->callback([socket, json, &arguments, &exit_status] {
    exit_status = PrintHadoopSettings(socket->empty() ? "" : socket->as<std::string>(),
                                      arguments.tls.ca, json->as<bool>());
  });
  app.add_subcommand("manual", "Print the manual page, for `man -l -`")
      ->callback([&app, &exit_status] { exit_status = Print(ManualPage(app), kExitSuccess); });
  app.add_subcommand("completion", "Print the script that completes commands in bash")
      ->callback([&app, &exit_status] { exit_status = Print(BashCompletion(app), kExitSuccess); });
}

}  // namespace stripeline::cli
