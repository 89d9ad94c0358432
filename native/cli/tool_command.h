// Commands that a class of our jar carries out. It checks the values, since `hadoop jar` can run it
// too.
#pragma once

#include <CLI/CLI.hpp>

namespace stripeline::cli {

// It has --json.
CLI::App& AddToolCommand(CLI::App& app, const char* name, const char* summary,
                         const char* main_class, int& exit_status);

CLI::Option* AddValue(CLI::App& command, const char* name, const char* type, const char* summary);
void AddSwitch(CLI::App& command, const char* name, const char* summary);

}  // namespace stripeline::cli
