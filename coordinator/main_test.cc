#include <fcntl.h>

#include <csignal>

#include "base/testing/ports.h"
#include "base/testing/shell.h"
#include "coordinator/testing/fixture.h"

namespace stripeline::coordinator {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Runs the real daemon, and the real CLI against it.
class ProcessTest : public CoordinatorFixture {
 protected:
  void SetUp() override { ASSERT_TRUE(IsOk(StartDaemon())); }

  Status StartDaemon() {
    const std::string settings = fmt::format(
        "listen = '{}'\nmetrics_listen = ''\nstate_dir = 'state'\n", address_.ToString());
    SL_TRY(ReplaceFile(dir_ / "settings.toml", settings));
    SL_ASSIGN(const Fd log, OpenFile(dir_ / "log", O_WRONLY | O_CREAT | O_TRUNC));
    SL_ASSIGN(daemon_,
              ChildProcess::Start({STRIPELINE_COORDINATOR_PATH, "--config", dir_ / "settings.toml"},
                                  "/", log));
    if (!Eventually([&] { return LogText().find(" is ready") != std::string::npos; })) {
      return MakeError(ErrorCode::kTimedOut, "it did not start: {}", LogText());
    }
    client_ = std::make_unique<RpcClient>(address_);
    return {};
  }

  std::string LogText() const { return *ReadWholeFile(dir_ / "log", kMiB); }

  // With a proxy in the environment that would refuse the call.
  ShellResult Stripeline(const std::string& arguments) const {
    const ClosedPort proxy;
    return RunInShell(fmt::format("no_proxy= grpc_proxy=http://{} '{}' {} --coordinator {}",
                                  proxy.address().ToString(), STRIPELINE_CLI_PATH, arguments,
                                  address_.ToString()));
  }

  const Address address_ = FreeLoopbackAddress();
  std::unique_ptr<ChildProcess> daemon_;
};

TEST_F(ProcessTest, SigtermStopsBothProcessesCleanly) {
  ASSERT_TRUE(IsOk(client_->Send(MakeHoldingHeartbeat("pool:blk_16"))));
  const pid_t redis = RedisPid(settings_.state_dir);
  EXPECT_TRUE(IsRunning(redis));
  EXPECT_EQ(daemon_->Stop(Millis(60'000)), "exit status 0");
  EXPECT_FALSE(IsRunning(redis));
  EXPECT_THAT(LogText(), HasSubstr("helper holder joined"));
  EXPECT_THAT(LogText(), HasSubstr("group pool:blk_16 is held"));
}

TEST_F(ProcessTest, SigkillLeavesNoOrphanAndLosesNothingSaved) {
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 5))));
  ASSERT_TRUE(AwaitSaved());
  client_.reset();
  const pid_t redis = RedisPid(settings_.state_dir);
  ASSERT_TRUE(IsRunning(redis));
  ASSERT_EQ(::kill(daemon_->pid(), SIGKILL), 0);
  ASSERT_TRUE(Eventually([&] { return daemon_->Poll() == "signal 9"; }));
  EXPECT_TRUE(Eventually([&] { return !IsRunning(redis); }));

  ASSERT_TRUE(IsOk(StartDaemon()));
  EXPECT_TRUE(Eventually([&] { return client_->PipelinedRepairs() == 5; }));
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 6))));
  EXPECT_EQ(client_->PipelinedRepairs(), 6U);
}

TEST_F(ProcessTest, AnOperatorSeesTrustsAndReleasesAHeldGroup) {
  ASSERT_TRUE(IsOk(client_->Send(MakeHoldingHeartbeat("pool:blk_-16"))));
  const ShellResult status = Stripeline("status");
  EXPECT_EQ(status.exit_status, 0) << status.err;
  EXPECT_THAT(status.out, HasSubstr("HELD GROUPS: 1"));
  EXPECT_THAT(Stripeline("status --json").out, HasSubstr(R"("name": "pool:blk_-16")"));

  EXPECT_EQ(Stripeline("trust blk_-16 0,1 08").out,
            "The next repair of pool:blk_-16 uses only blocks 0, 1, 8.\n");
  EXPECT_THAT(client_->FetchStatus().held(0).trusted(), ::testing::ElementsAre(0, 1, 8));

  EXPECT_THAT(Stripeline("release pool:blk_-16 --json").out, HasSubstr(R"("released": true)"));
  EXPECT_THAT(Stripeline("status").out, Not(HasSubstr("HELD")));
  const ShellResult again = Stripeline("release blk_-16");
  EXPECT_EQ(again.exit_status, 1);
  EXPECT_THAT(again.err, HasSubstr("no held group is named blk_-16"));
}

}  // namespace
}  // namespace stripeline::coordinator
