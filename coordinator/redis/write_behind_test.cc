#include <fcntl.h>

#include <csignal>

#include "base/testing/ports.h"
#include "coordinator/testing/fixture.h"
#include "rpc/coordinator_channel.h"

namespace stripeline::coordinator {
namespace {

// The coordinator uses database 2 of a Redis that the test runs.
class WriteBehindTest : public CoordinatorFixture {
 protected:
  void SetUp() override {
    settings_.redis = RedisEndpoint{.address = address_, .database = 2};
    ASSERT_TRUE(IsOk(StartRedis()));
    ASSERT_TRUE(IsOk(Start()));
    ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 5))));
    ASSERT_TRUE(IsOk(client_->Send(MakeHoldingHeartbeat("pool:blk_16"))));
    ASSERT_TRUE(AwaitSaved());
  }
  void TearDown() override { Stop(); }

  Status StartRedis() {
    SL_ASSIGN(const Fd log, OpenFile(dir_ / "redis.log", O_WRONLY | O_CREAT));
    SL_ASSIGN(redis_, ChildProcess::Start({"redis-server", "--bind", address_.host, "--port",
                                           std::to_string(address_.port), "--appendonly", "yes"},
                                          dir_.path(), log));
    if (Eventually([&] { return Redis({"DBSIZE"}).ok(); })) return {};
    return MakeError(ErrorCode::kTimedOut, "Redis did not start");
  }

  bool AwaitConnected(bool connected) {
    return Eventually([&] { return client_->FetchStatus().redis_connected() == connected; });
  }

  // What a new coordinator finds in Redis.
  void ExpectStored(uint64_t pipelined) {
    ASSERT_TRUE(AwaitSaved());
    ASSERT_TRUE(IsOk(Start()));
    ASSERT_TRUE(AwaitConnected(true));
    EXPECT_EQ(client_->PipelinedRepairs(), pipelined);
    EXPECT_EQ(client_->FetchStatus().held_size(), 1);
  }

  const Address address_ = FreeLoopbackAddress();
  std::unique_ptr<ChildProcess> redis_;
};

TEST_F(WriteBehindTest, RestartsOfEitherSideCountEverythingOnce) {
  ExpectStored(5);
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 7))));
  for (uint64_t instance = 2; instance < 52; ++instance) {
    ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", instance, 2))));
  }
  ExpectStored(107);
  EXPECT_EQ(Redis({"HLEN", "stripeline:retired_counts"})->number, 1);
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 51, 3))));
  ExpectStored(108);
}

TEST_F(WriteBehindTest, ARestartedCoordinatorKnowsAddressesBeforeAnyHeartbeat) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("h1");
  ASSERT_TRUE(IsOk(client_->Send(heartbeat)));
  heartbeat.mutable_helper()->clear_datanode_id();
  ASSERT_TRUE(IsOk(client_->Send(heartbeat)));
  ExpectStored(5);
  const Result<wire::PlanRepairReply> reply = client_->Send(MakePlanRequest());
  ASSERT_TRUE(IsOk(reply));
  ASSERT_EQ(reply->nodes_size(), 1);
  EXPECT_EQ(reply->nodes(0).helper_address(), "h1:9890");
  EXPECT_FALSE(client_->FetchStatus().helpers(0).alive());
}

TEST_F(WriteBehindTest, AWipedRedisIsFilledAgain) {
  const auto whole_saves = [&] {
    return coordinator_->metrics().Value("stripeline_coordinator_redis_saves_total",
                                         {{"kind", "whole"}});
  };
  const double before = whole_saves();
  ASSERT_TRUE(IsOk(Redis({"FLUSHALL"})));
  ASSERT_TRUE(Eventually([&] { return whole_saves() > before; }));
  ExpectStored(5);
}

TEST_F(WriteBehindTest, CallsGoOnWhileRedisIsFrozen) {
  ASSERT_EQ(::kill(redis_->pid(), SIGSTOP), 0);
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 6))));
  ASSERT_TRUE(AwaitConnected(false));
  EXPECT_GE(coordinator_->metrics().Value("stripeline_coordinator_redis_failures_total",
                                          {{"cause", "timed_out"}}),
            1);
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 9))));
  EXPECT_TRUE(IsOk(client_->Send(MakePlanRequest())));
  ASSERT_EQ(::kill(redis_->pid(), SIGCONT), 0);
  ExpectStored(9);
}

TEST_F(WriteBehindTest, AStartWithoutRedisMergesLater) {
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("gone", 1, 100))));
  ASSERT_TRUE(AwaitSaved());
  Stop();
  redis_->Stop(Millis(60'000));
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 8))));
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 2, 10))));
  EXPECT_FALSE(client_->FetchStatus().redis_connected());
  EXPECT_EQ(client_->PipelinedRepairs(), 18U);

  ASSERT_TRUE(IsOk(StartRedis()));
  ASSERT_TRUE(AwaitConnected(true));
  EXPECT_EQ(client_->PipelinedRepairs(), 118U);
  ExpectStored(118);
}

TEST_F(WriteBehindTest, ANewerFormatIsNeverOverwritten) {
  ASSERT_TRUE(IsOk(Redis({"SET", "stripeline:format", "2"})));
  ASSERT_TRUE(AwaitConnected(false));
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("late"))));
  EXPECT_TRUE(FailsWith(Start(), ErrorCode::kProtocol, "format 2"));
  EXPECT_EQ(Redis({"GET", "stripeline:format"})->text, "2");
  EXPECT_EQ(Redis({"HEXISTS", "stripeline:helpers", "late"})->number, 0);
}

TEST_F(WriteBehindTest, AStaleSaveCannotLandOnALaterOne) {
  Stop();
  const RedisEndpoint endpoint{.address = address_, .database = 2};
  Result<RedisStore> stale = RedisStore::Open(endpoint);
  ASSERT_TRUE(IsOk(stale));
  ASSERT_TRUE(IsOk(stale->Look()));
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(AwaitConnected(true));
  EXPECT_TRUE(
      FailsWith(stale->Save({.whole = true}, {"stale", 1}, Millis(1)), ErrorCode::kCancelled));
  EXPECT_EQ(Redis({"HLEN", "stripeline:held"})->number, 1);
}

TEST_F(WriteBehindTest, DamagedRecordsAreDroppedAndTheRestKept) {
  Stop();
  for (const char* table : {"stripeline:helpers", "stripeline:held", "stripeline:retired_counts"}) {
    ASSERT_TRUE(IsOk(Redis({"HSET", table, "damaged", "\xff\xff"})));
  }
  ASSERT_TRUE(IsOk(Start()));
  ExpectStored(5);
  EXPECT_EQ(Redis({"HEXISTS", "stripeline:helpers", "damaged"})->number, 0);
}

TEST_F(WriteBehindTest, NamesStayText) {
  const std::string name = std::string("\1 %s%n\" \r\nFLUSHALL\r\n*1 \u673a") + '\0' + "end";
  wire::HeartbeatRequest heartbeat = MakeHeartbeat(name);
  heartbeat.mutable_helper()->set_address("odd:1");
  *heartbeat.add_tallies() = MakeTally(1, {{name, 3}}, name);
  ASSERT_TRUE(IsOk(client_->Send(heartbeat)));
  ExpectStored(5);
  const wire::StatusReply status = client_->FetchStatus();
  EXPECT_EQ(status.helpers(0).helper().name(), name);
  EXPECT_EQ(status.counts().at(name), 3U);
}

TEST_F(WriteBehindTest, AStandbyIsToldFromAnActiveAndAnAbsentCoordinator) {
  const rpc::CoordinatorChannel channel({{coordinator_->address()}});
  const auto stands_by = [&channel] { return channel.StandsBy(std::chrono::seconds(30)); };
  EXPECT_FALSE(stands_by());
  ASSERT_TRUE(IsOk(Redis({"SET", "stripeline:active", "a rival"})));
  EXPECT_TRUE(Eventually(stands_by));
  Stop();
  EXPECT_FALSE(stands_by());
}

}  // namespace
}  // namespace stripeline::coordinator
