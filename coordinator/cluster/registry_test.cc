#include "coordinator/cluster/registry.h"

#include "base/log.h"
#include "base/testing/support.h"
#include "coordinator/limits.h"
#include "coordinator/testing/messages.h"

namespace stripeline::coordinator {
namespace {

using std::chrono::seconds;
using ::testing::ElementsAre;

class RegistryTest : public ::testing::Test {
 protected:
  ~RegistryTest() override { SetLogLevel(LogLevel::kInfo); }
  const Helper& Named(const std::string& name) const { return registry_.helpers().at(name); }

  const TimePoint start_ = Clock::now();
  Registry registry_{seconds(5)};
};

TEST_F(RegistryTest, AHelperDiesReturnsStopsAndIsForgotten) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  heartbeat.add_running()->set_group("pool:blk_1");
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  registry_.Sweep(start_ + seconds(5));
  EXPECT_EQ(Named("a").liveness, Liveness::kAlive);
  EXPECT_EQ(Named("a").running.at(0).helper(), "a");

  EXPECT_THAT(registry_.Sweep(start_ + seconds(6)).updated, ElementsAre("a"));
  EXPECT_EQ(Named("a").liveness, Liveness::kDead);
  EXPECT_TRUE(Named("a").running.empty());

  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_ + seconds(7))));
  EXPECT_EQ(Named("a").liveness, Liveness::kAlive);
  heartbeat.set_stopping(true);
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_ + seconds(8))));
  EXPECT_EQ(Named("a").liveness, Liveness::kDead);

  EXPECT_THAT(registry_.Sweep(start_ + Registry::kForgetAfter + seconds(9)).forgotten,
              ElementsAre("a"));
  EXPECT_EQ(registry_.FindNode("dn-a"), nullptr);
}

TEST_F(RegistryTest, ANameMovesOnlyOnceItsHelperIsDead) {
  ASSERT_TRUE(IsOk(registry_.Hear(MakeHeartbeat("a"), start_)));
  wire::HeartbeatRequest twin = MakeHeartbeat("a");
  twin.mutable_helper()->set_address("twin:1");
  EXPECT_TRUE(FailsWith(registry_.Hear(twin, start_), ErrorCode::kAlreadyExists, "at a:9890"));
  EXPECT_EQ(Named("a").info.address(), "a:9890");
  registry_.Sweep(start_ + seconds(6));
  EXPECT_TRUE(IsOk(registry_.Hear(twin, start_ + seconds(6))));
  EXPECT_EQ(Named("a").info.address(), "twin:1");
}

TEST_F(RegistryTest, ALiveHelperMayChangeItsOwnAddress) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a", /*instance=*/7, 0);
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  wire::HeartbeatReply before;
  registry_.TellDirectory({}, before);

  heartbeat.mutable_helper()->set_address("a.example:9890");
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  wire::HeartbeatReply after;
  registry_.TellDirectory(before.directory_mark(), after);
  EXPECT_THAT(after.directory(), ::testing::HasSubstr("a.example:9890"));
  EXPECT_TRUE(FailsWith(registry_.Hear(MakeHeartbeat("a", /*instance=*/8, 0), start_),
                        ErrorCode::kAlreadyExists));
}

TEST_F(RegistryTest, ADataNodeStaysWithItsHelperUntilAnotherReportsIt) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  heartbeat.mutable_helper()->clear_datanode_id();
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  EXPECT_EQ(registry_.FindNode("dn-a"), &Named("a"));
  EXPECT_EQ(registry_.FindNode("a"), &Named("a"));
  EXPECT_EQ(registry_.FindNode(""), nullptr);

  wire::HeartbeatRequest renamed = MakeHeartbeat("b");
  renamed.mutable_helper()->set_datanode_id("dn-a");
  ASSERT_TRUE(IsOk(registry_.Hear(renamed, start_ + Registry::kForgetAfter)));
  EXPECT_THAT(registry_.Sweep(start_ + Registry::kForgetAfter + seconds(1)).forgotten,
              ElementsAre("a"));
  EXPECT_EQ(registry_.FindNode("dn-a"), &Named("b"));
}

TEST_F(RegistryTest, AStoredRecordNeverOverridesAHeartbeat) {
  ASSERT_TRUE(IsOk(registry_.Hear(MakeHeartbeat("a"), start_)));
  ASSERT_TRUE(
      registry_.Restore({.info = MakeHeartbeat("a").helper(), .last_datanode_id = "old"}, start_));
  ASSERT_TRUE(
      registry_.Restore({.info = MakeHeartbeat("b").helper(), .last_datanode_id = "dn-a"}, start_));
  EXPECT_EQ(Named("a").liveness, Liveness::kAlive);
  EXPECT_EQ(Named("b").liveness, Liveness::kAwaited);
  EXPECT_EQ(registry_.FindNode("dn-a"), &Named("a"));
  EXPECT_EQ(registry_.FindNode("old"), nullptr);
  EXPECT_FALSE(registry_.Restore({}, start_));
}

TEST_F(RegistryTest, RefusesMalformedHelpers) {
  const auto hear = [&](const std::string& name, const std::string& address) {
    wire::HeartbeatRequest heartbeat = MakeHeartbeat(name);
    heartbeat.mutable_helper()->set_address(address);
    return registry_.Hear(heartbeat, start_);
  };
  EXPECT_TRUE(FailsWith(hear("", "a:1"), ErrorCode::kInvalidArgument, "needs a name"));
  EXPECT_TRUE(FailsWith(hear(std::string(256, 'a'), "a:1"), ErrorCode::kInvalidArgument, "255"));
  EXPECT_TRUE(FailsWith(hear("a", "a"), ErrorCode::kInvalidArgument, "no port"));
  EXPECT_TRUE(FailsWith(hear("a", "0.0.0.0:1"), ErrorCode::kInvalidArgument, "cannot dial"));
  for (const std::string& address :
       std::vector<std::string>{"a", "0.0.0.0:1", "a:0", std::string(256, 'a') + ":1"}) {
    wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
    heartbeat.mutable_helper()->set_client_address(address);
    EXPECT_TRUE(FailsWith(registry_.Hear(heartbeat, start_), ErrorCode::kInvalidArgument,
                          "client address"));
  }
  EXPECT_TRUE(registry_.helpers().empty());
}

TEST_F(RegistryTest, ClipsWhatIsOnlyShown) {
  wire::HeartbeatRequest heartbeat = MakeHeartbeat("a");
  heartbeat.mutable_helper()->set_stock_reason(std::string(5000, 'x'));
  for (int i = 0; i < 300; ++i) heartbeat.add_running()->set_group(std::string(300, 'g'));
  ASSERT_TRUE(IsOk(registry_.Hear(heartbeat, start_)));
  EXPECT_EQ(Named("a").info.stock_reason().size(), kMaxReasonBytes);
  ASSERT_EQ(Named("a").running.size(), kMaxRunningPerHelper);
  EXPECT_EQ(Named("a").running[0].group().size(), kMaxNameBytes);
}

TEST_F(RegistryTest, WhenFullItMakesRoomOnlyAmongTheDead) {
  SetLogLevel(LogLevel::kError);
  for (size_t i = 0; i < kMaxHelpers; ++i) {
    ASSERT_TRUE(IsOk(registry_.Hear(MakeHeartbeat("h" + std::to_string(i)), start_ + Millis(i))));
  }
  EXPECT_TRUE(FailsWith(registry_.Hear(MakeHeartbeat("new"), start_), ErrorCode::kBusy, "10000"));
  registry_.Sweep(start_ + seconds(6));
  const Result<Registry::Changes> changes = registry_.Hear(MakeHeartbeat("new"), start_);
  ASSERT_TRUE(IsOk(changes));
  EXPECT_THAT(changes->forgotten, ElementsAre("h0"));
  EXPECT_EQ(registry_.helpers().size(), kMaxHelpers);
}

}  // namespace
}  // namespace stripeline::coordinator
