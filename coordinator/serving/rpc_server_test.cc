#include <atomic>

#include "base/testing/ports.h"
#include "coordinator/limits.h"
#include "coordinator/testing/fixture.h"

namespace stripeline::coordinator {
namespace {

using ::testing::HasSubstr;

template <typename Reply>
::testing::AssertionResult Refused(const Result<Reply>& reply, std::string_view words) {
  return FailsWith(reply, ErrorCode::kUnavailable, words);
}

class RpcTest : public CoordinatorFixture {
 protected:
  void SetUp() override { ASSERT_TRUE(IsOk(Start())); }
};

TEST_F(RpcTest, EveryCallRefusesAnUnknownProtocolVersion) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  heartbeat.set_protocol_version(99);
  EXPECT_TRUE(Refused(client_->Send(heartbeat), "gRPC 9: protocol version 99"));
  EXPECT_TRUE(Refused(client_->Send(wire::PlanRepairRequest()), "gRPC 9: protocol version 0"));
  EXPECT_TRUE(Refused(client_->Send(wire::StatusRequest()), "gRPC 9"));
  EXPECT_TRUE(Refused(client_->Send(wire::ResolveGroupRequest()), "gRPC 9"));
  EXPECT_EQ(client_->FetchStatus().helpers_size(), 0);
}

TEST_F(RpcTest, ARefusedHeartbeatCountsNothing) {
  ASSERT_TRUE(IsOk(client_->Send(MakeHeartbeat("a", 1, 5))));
  wire::HeartbeatRequest twin = MakeHeartbeat("a", 2, 100);
  twin.mutable_helper()->set_address("twin:1");
  EXPECT_TRUE(Refused(client_->Send(twin), "gRPC 6: the helper at twin:1 cannot be named a"));

  wire::HeartbeatRequest wordy = MakeHeartbeat("b", 1, 100);
  for (size_t i = 0; i < kMaxTalliesPerHeartbeat; ++i) wordy.add_tallies();
  EXPECT_TRUE(Refused(client_->Send(wordy), "gRPC 3: a heartbeat has 17 tallies"));

  wire::HeartbeatRequest huge = MakeHeartbeat("c", 1, 100);
  huge.mutable_helper()->set_stock_reason(std::string(kMaxRequestBytes, 'x'));
  EXPECT_TRUE(Refused(client_->Send(huge), "gRPC 8"));

  EXPECT_EQ(client_->PipelinedRepairs(), 5U);
  EXPECT_EQ(client_->FetchStatus().helpers_size(), 1);
}

TEST_F(RpcTest, HeldRecordsTravelOnlyWhenTheRevisionsDiffer) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  heartbeat.set_held_revision(client_->Send(heartbeat)->held_revision());
  ASSERT_NE(heartbeat.held_revision(), 0U);
  ASSERT_TRUE(IsOk(client_->Send(MakeHoldingHeartbeat("pool:blk_16"))));
  const wire::HeartbeatReply news = *client_->Send(heartbeat);
  EXPECT_EQ(news.held_size(), 1);
  heartbeat.set_held_revision(news.held_revision());
  EXPECT_EQ(client_->Send(heartbeat)->held_size(), 0);
  ASSERT_TRUE(IsOk(Start()));
  EXPECT_EQ(client_->Send(heartbeat)->held_size(), 1);
}

TEST_F(RpcTest, AFullListOfHeldGroupsFitsInCallsAndInRedis) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  for (size_t i = 0; i <= HeldGroups::kMaxRecords; ++i) {
    wire::HeldGroup& record = *heartbeat.add_held() = MakeHeld("pool:blk_" + std::to_string(i));
    record.set_reason(std::string(990, 'r'));
    record.set_released(i > 0 && i < HeldGroups::kMaxRecords);
  }
  const Result<wire::HeartbeatReply> reply = client_->Send(heartbeat);
  ASSERT_TRUE(IsOk(reply));
  EXPECT_GT(reply->ByteSizeLong(), 10'000'000U);
  ASSERT_TRUE(AwaitSaved());
  ASSERT_TRUE(IsOk(Start()));
  ASSERT_TRUE(AwaitSaved());
  EXPECT_EQ(client_->Send(MakeHeartbeat("a"))->held_size(), HeldGroups::kMaxRecords);
  EXPECT_EQ(client_->FetchStatus().held_size(), 2);
}

TEST_F(RpcTest, ConcurrentHelpersAreAllCountedAndPlannedFor) {
  std::atomic<int> answered = 0;
  std::vector<std::thread> helpers(8);
  for (size_t i = 0; i < helpers.size(); ++i) {
    helpers[i] = std::thread([&, name = "h" + std::to_string(i)] {
      for (int done = 1; done <= 50; ++done) {
        answered += client_->Send(MakeHeartbeat(name, 1, done)).ok() ? 1 : 0;
        answered += client_->Send(MakePlanRequest()).ok() ? 1 : 0;
      }
    });
  }
  for (std::thread& helper : helpers) helper.join();
  EXPECT_EQ(answered, 800);
  EXPECT_EQ(client_->PipelinedRepairs(), 400U);
}

TEST_F(RpcTest, ASecondCoordinatorCannotShareThePortOrTheFolder) {
  Settings second = settings_;
  EXPECT_TRUE(FailsWith(Coordinator::Start(second), ErrorCode::kBusy, "state_dir"));
  second.state_dir = dir_ / "second";
  second.listen = coordinator_->address();
  EXPECT_TRUE(FailsWith(Coordinator::Start(second), ErrorCode::kUnavailable, "cannot listen"));
  EXPECT_TRUE(AwaitSaved());
}

TEST_F(RpcTest, MetricsShowHelpersDyingAndTheClustersCounts) {
  const Address metrics = FreeLoopbackAddress();
  settings_.metrics_listen = metrics;
  settings_.helper_timeout = Millis(100);
  ASSERT_TRUE(IsOk(Start()));
  wire::HeartbeatRequest heartbeat = MakeHoldingHeartbeat("pool:blk_16");
  *heartbeat.add_tallies() = MakeTally(1, {{"repairs.fell_back.busy", 3}});
  heartbeat.add_held();
  ASSERT_TRUE(IsOk(client_->Send(heartbeat)));
  ASSERT_TRUE(IsOk(client_->Send(MakePlanRequest())));
  for (const std::string line :
       {R"(helpers{state="dead"} 1)", "held_groups 1", "redis_connected 1", "plan_seconds_count 1",
        "refused_held_records_total 1", R"(requests_total{method="Heartbeat",outcome="ok"} 1)",
        R"(blocks_total{outcome="fell_back",reason="busy",work="repairs"} 3)"}) {
    const auto shown = ::testing::Matches(HasSubstr("\nstripeline_coordinator_" + line + "\n"));
    EXPECT_TRUE(Eventually([&] { return shown(ScrapeMetrics(metrics)); })) << line;
  }
  EXPECT_FALSE(client_->FetchStatus().helpers(0).alive());
}

}  // namespace
}  // namespace stripeline::coordinator
