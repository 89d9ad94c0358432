#include "base/daemon.h"

#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/log.h"
#include "base/testing/support.h"

namespace stripeline {
namespace {

using ::testing::ExitedWithCode;

class NoisyService : public Service {
 public:
  ~NoisyService() override { Log(LogLevel::kWarning, "service\ndestroyed"); }
};

// Runs a daemon that sends itself the signal named in its settings, and exits with its status.
[[noreturn]] void RunAndExit(std::vector<std::string> arguments) {
  const DaemonSpec spec{"sample", "A sample.", [](SettingsFile& file) -> StartService {
                          const int signal = static_cast<int>(file.Count("signal", 0, 1, 31));
                          return [signal]() -> Result<std::unique_ptr<Service>> {
                            if (signal == 0)
                              return MakeError(ErrorCode::kBusy, "the port is taken");
                            ::kill(::getpid(), SIGPIPE);
                            ::kill(::getpid(), signal);
                            return std::unique_ptr<Service>(std::make_unique<NoisyService>());
                          };
                        }};
  arguments.insert(arguments.begin(), spec.name);
  std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (std::string& argument : arguments) argv.push_back(argument.data());
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  const int status = RunDaemon(static_cast<int>(argv.size()), argv.data(), spec);
  std::fflush(stdout);
  std::_Exit(status);
}

class DaemonDeathTest : public ::testing::Test {
 protected:
  std::string Config(std::string_view content) {
    EXPECT_TRUE(IsOk(ReplaceFile(dir_ / "sample.toml", content)));
    return "--config=" + dir_ / "sample.toml";
  }

  const TempDir dir_;
};

TEST_F(DaemonDeathTest, StopsCleanlyOnEitherSignal) {
  EXPECT_EXIT(RunAndExit({Config("signal = 15")}), ExitedWithCode(0),
              "sample is ready.*SIGTERM.*service.x0adestroyed");
  EXPECT_EXIT(RunAndExit({Config("signal = 2")}), ExitedWithCode(0), "SIGINT");
}

TEST_F(DaemonDeathTest, ObeysTheLogLevel) {
  EXPECT_EXIT(RunAndExit({Config("signal = 15\nlog_level = 'Warning'")}), ExitedWithCode(0),
              "^[^ ]+ warning service.x0adestroyed\n$");
}

TEST_F(DaemonDeathTest, ExitsWithOneOnFailureAndTwoOnWrongUsage) {
  EXPECT_EXIT(RunAndExit({}), ExitedWithCode(1), "the port is taken");
  EXPECT_EXIT(RunAndExit({Config("signal = 99"), "--check"}), ExitedWithCode(1),
              "sample.toml, line 1: signal must be");
  EXPECT_EXIT(RunAndExit({"--wrong"}), ExitedWithCode(2), "--wrong");
}

TEST_F(DaemonDeathTest, AnswersQuestionsWithoutStarting) {
  EXPECT_EXIT(RunAndExit({"--check"}), ExitedWithCode(0), "valid");
  EXPECT_EXIT(RunAndExit({"--help"}), ExitedWithCode(0), "A sample.*--config");
  EXPECT_EXIT(RunAndExit({"--version"}), ExitedWithCode(0), "sample [0-9]");
}

}  // namespace
}  // namespace stripeline
