#include <fcntl.h>

#include <csignal>

#include "coordinator/testing/fixture.h"

namespace stripeline::coordinator {
namespace {

namespace fs = std::filesystem;

class PrivateRedisTest : public CoordinatorFixture {
 protected:
  double Restarts() const {
    return coordinator_->metrics().Value("stripeline_coordinator_redis_restarts_total");
  }

  // Returns the process that got the signal, or 0.
  pid_t SignalRedis(int signal) const {
    const pid_t pid = RedisPid(settings_.state_dir);
    return pid > 0 && ::kill(pid, signal) == 0 ? pid : 0;
  }
};

TEST_F(PrivateRedisTest, IsPrivateAndStopsWithTheCoordinator) {
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(AwaitSaved());
  EXPECT_EQ(Redis({"CONFIG", "GET", "port"})->elements.at(1).text, "0");
  EXPECT_EQ(fs::status(settings_.state_dir).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(settings_.state_dir + "/redis.sock").permissions(), fs::perms::owner_all);
  const pid_t pid = RedisPid(settings_.state_dir);
  EXPECT_TRUE(IsRunning(pid));
  Stop();
  EXPECT_FALSE(IsRunning(pid));
  EXPECT_EQ(RedisPid(settings_.state_dir), 0);
}

TEST_F(PrivateRedisTest, KeepsTheLastHeartbeatInAFolderTooLongForASocket) {
  settings_.state_dir = dir_ / (std::string(150, 'x') + " with \"spaces\"");
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(AwaitSaved());
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 5))));
  ASSERT_TRUE(IsOk(Start()));
  EXPECT_TRUE(Eventually([&] { return client_->PipelinedRepairs() == 5; }));
}

TEST_F(PrivateRedisTest, IsRestartedAndRefilledAfterAKillThatLosesItsFiles) {
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 5))));
  ASSERT_TRUE(AwaitSaved());
  ASSERT_GT(fs::remove_all(settings_.state_dir + "/appendonlydir") +
                fs::remove_all(settings_.state_dir + "/appendonly.aof"),
            0U);
  const pid_t killed = SignalRedis(SIGKILL);
  ASSERT_NE(killed, 0);
  ASSERT_TRUE(AwaitSaved());
  EXPECT_EQ(Restarts(), 1);
  EXPECT_TRUE(Eventually([&] { return IsRunning(RedisPid(settings_.state_dir)); }));
  EXPECT_FALSE(IsRunning(killed));
  ASSERT_TRUE(IsOk(Start()));
  EXPECT_TRUE(Eventually([&] { return client_->PipelinedRepairs() == 5; }));
}

TEST_F(PrivateRedisTest, AFrozenOneDoesNotBlockAStop) {
  ASSERT_TRUE(IsOk(Start()));
  const pid_t frozen = SignalRedis(SIGSTOP);
  ASSERT_NE(frozen, 0);
  ASSERT_TRUE(Eventually([&] { return !client_->FetchStatus().redis_connected(); }));
  Stop();
  EXPECT_FALSE(IsRunning(frozen));
}

TEST_F(PrivateRedisTest, ALeftoverOnItsSocketIsStopped) {
  ASSERT_TRUE(IsOk(MakeDirectories(settings_.state_dir)));
  const auto leftover =
      ChildProcess::Start({"redis-server", "--port", "0", "--unixsocket", "redis.sock"},
                          settings_.state_dir, *OpenFile(dir_ / "log", O_WRONLY | O_CREAT));
  ASSERT_TRUE(IsOk(leftover));
  ASSERT_TRUE(Eventually([&] { return Redis({"PING"}).ok(); }));
  ASSERT_TRUE(IsOk(Start()));
  EXPECT_TRUE(Eventually([&] { return (*leftover)->Poll() == "exit status 0"; }));
  EXPECT_TRUE(AwaitSaved());
}

TEST_F(PrivateRedisTest, AProgramThatKeepsFailingIsRetriedWithoutEnd) {
  Metrics metrics;
  const auto redis = PrivateRedis::Start("false", settings_.state_dir, metrics);
  ASSERT_TRUE(IsOk(redis));
  EXPECT_TRUE(Eventually(
      [&] { return metrics.Value("stripeline_coordinator_redis_restarts_total") >= 2; }));
}

TEST_F(PrivateRedisTest, AMissingProgramOrBadFolderNamesItsSetting) {
  settings_.redis_server = dir_ / "absent";
  EXPECT_TRUE(FailsWith(Start(), ErrorCode::kNotFound, "set redis_server"));
  ASSERT_TRUE(IsOk(ReplaceFile(dir_ / "file", "")));
  settings_.state_dir = dir_ / "file/state";
  EXPECT_TRUE(FailsWith(Start(), ErrorCode::kDisk, "state_dir"));
}

}  // namespace
}  // namespace stripeline::coordinator
