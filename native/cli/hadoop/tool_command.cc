#include "cli/hadoop/tool_command.h"

#include "cli/common/output.h"
#include "cli/hadoop/hadoop_tool.h"
#include "cli/qfs/location.h"

namespace stripeline::cli {
namespace {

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

}  // namespace

CLI::App& AddToolCommand(CLI::App& app, const char* name, const char* summary,
                         const char* main_class, int& exit_status, QfsRun on_qfs) {
  CLI::App& command = *app.add_subcommand(name, summary);
  AddSwitch(command, "--json", "Print one JSON object");
  command.callback([&command, main_class, &exit_status, on_qfs = std::move(on_qfs)] {
    const std::vector<std::string> words = WordsOf(command);
    exit_status = on_qfs && std::ranges::any_of(words, IsQfsLocation)
                      ? on_qfs(command)
                      : Fail(kExitFailure, RunHadoopTool(main_class, words).message,
                             command.count("--json") > 0);
  });
  return command;
}

CLI::Option* AddValue(CLI::App& command, const char* name, const char* type, const char* summary) {
  return command.add_option(name)->description(summary)->type_name(type);
}

void AddSwitch(CLI::App& command, const char* name, const char* summary) {
  // The tool would take --yes=no for --yes.
  command.add_flag(name)->description(summary)->disable_flag_override();
}

}  // namespace stripeline::cli
