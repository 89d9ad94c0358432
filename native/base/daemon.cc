#include "base/daemon.h"

#include <sys/resource.h>

#include <CLI/CLI.hpp>

#include <csignal>

#include "base/audit.h"
#include "base/log.h"
#include "base/version.h"

namespace stripeline {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

struct Arguments {
  std::string config_path;
  bool check_only = false;
  std::optional<int> exit_status;  // Set if there is nothing more to do.
};

Arguments ParseArguments(int argc, char** argv, const DaemonSpec& spec) {
  Arguments arguments;
  CLI::App app(spec.summary, spec.name);
  try {
    app.add_option("-c,--config", arguments.config_path, "Read settings from this TOML file")
        ->type_name("FILE");
    app.add_flag("--check", arguments.check_only, "Check the settings, and exit");
    app.set_version_flag("--version", fmt::format("{} {}", spec.name, ProductVersion()));
    app.parse(argc, argv);
  } catch (const CLI::Error& error) {
    arguments.exit_status = app.exit(error) == 0 ? 0 : kExitUsage;
  }
  return arguments;
}

LogLevel ReadLogLevel(SettingsFile& file) {
  const std::string level = file.Choice("log_level", "info", {"debug", "info", "warning", "error"});
  if (level == "debug") return LogLevel::kDebug;
  if (level == "warning") return LogLevel::kWarning;
  return level == "error" ? LogLevel::kError : LogLevel::kInfo;
}

void RaiseDescriptorLimit() {
  rlimit descriptors{};
  if (::getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
}

Status Serve(const std::string& name, const StartService& start) {
  // Every later thread inherits this mask, so only sigwait sees these signals.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  RaiseDescriptorLimit();

  Log(LogLevel::kInfo, "starting {} {}", name, ProductVersion());
  SL_ASSIGN(std::unique_ptr<Service> service, start());
  Log(LogLevel::kInfo, "{} is ready", name);

  int received = 0;
  sigwait(&stop_signals, &received);
  Log(LogLevel::kInfo, "stopping on {}", received == SIGINT ? "SIGINT" : "SIGTERM");
  service.reset();
  Log(LogLevel::kInfo, "{} has stopped", name);
  return {};
}

Status Run(const Arguments& arguments, const DaemonSpec& spec) {
  SL_ASSIGN(SettingsFile file, SettingsFile::Load(arguments.config_path));
  const LogLevel level = ReadLogLevel(file);
  const std::string audit_log = file.Path("audit_log", "");
  const StartService start = spec.configure(file);
  SL_TRY(file.Finish());
  if (arguments.check_only) {
    fmt::print("The settings are valid.\n");
    return {};
  }
  SetLogLevel(level);
  SL_TRY(SetAuditFile(audit_log));
  return Serve(spec.name, start);
}

}  // namespace

int RunDaemon(int argc, char** argv, const DaemonSpec& spec) {
  const Arguments arguments = ParseArguments(argc, argv, spec);
  if (arguments.exit_status) return *arguments.exit_status;
  const Status status = Run(arguments, spec);
  if (status.ok()) return 0;
  Log(LogLevel::kError, "{}: {}", spec.name, status.error().message);
  return kExitFailure;
}

}  // namespace stripeline
