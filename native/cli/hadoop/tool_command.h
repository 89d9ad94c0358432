// Commands that a class of our jar carries out. It checks the values, since `hadoop jar` can run it
// too.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace stripeline::cli {

// Runs a parsed command here, and returns the exit status.
using QfsRun = std::function<int(const CLI::App&)>;

// It has --json. If a path is a qfs:// one, `on_qfs` takes the place of the class.
CLI::App& AddToolCommand(CLI::App& app, const char* name, const char* summary,
                         const char* main_class, int& exit_status, QfsRun on_qfs = nullptr);

CLI::Option* AddValue(CLI::App& command, const char* name, const char* type, const char* summary);
void AddSwitch(CLI::App& command, const char* name, const char* summary);

}  // namespace stripeline::cli
