// Helpers with a coordinator that hears every heartbeat, and never gives a repair its turn.
#include <atomic>
#include <future>

#include "base/version.h"
#include "client/reads/reader.h"
#include "coordinator/serving/rpc_server.h"
#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

class CoordinatorLinkTest : public ::testing::Test {
 protected:
  coordinator::RpcHandlers Handlers() {
    return {.heartbeat = [this](const auto& heartbeat) -> Result<wire::HeartbeatReply> {
              if (!heartbeat.helper().datanode_id().empty()) heard_of_datanode_ = true;
              return wire::HeartbeatReply();
            },
            .plan_repair = [this](const auto& /*request*/) -> Result<wire::PlanRepairReply> {
              was_asked_for_plan_ = true;
              wire::PlanRepairReply reply;
              reply.set_wait_ms(100);
              return reply;
            }};
  }

  std::atomic<bool> heard_of_datanode_ = false;
  std::atomic<bool> was_asked_for_plan_ = false;
  Metrics metrics_;
  const std::unique_ptr<coordinator::RpcServer> coordinator_ =
      *coordinator::RpcServer::Start({"127.0.0.1", 0}, nullptr, Handlers(), metrics_);
  TestCluster cluster_{
      4, [this](HelperSettings& settings) { settings.coordinators = {coordinator_->address()}; }};
};

TEST_F(CoordinatorLinkTest, ARehearsalThatWaitsForItsTurnLetsItsHelperStop) {
  const TestGroup group = cluster_.AddGroup("xor-2-1", kCell, 2 * kCell);
  wire::EncodeCall call;
  call.set_protocol_version(kProtocolVersion);
  call.set_upkeep(wire::EncodeCall::UPKEEP_REHEARSE);
  call.set_deadline_ms(90'000);
  *call.mutable_group() = cluster_.Request(group, {}).task().group();
  for (int index = 0; index < 3; ++index) {
    wire::EncodeSource& source = *call.add_sources();
    *source.mutable_block() = Encode(group.group.Block(index));
    source.add_replicas()->set_id(TestCluster::Name(index));
  }
  call.add_targets()->mutable_node()->set_id(TestCluster::Name(3));
  ASSERT_TRUE(
      Eventually([&] { return cluster_.Metric("stripeline_connected_to_coordinator") == 4; }));

  client::Reader client(nullptr, Millis(30'000), Millis(0));
  const std::string driver = cluster_.helper(3).client_address().ToString();
  const auto caller = std::async(
      std::launch::async, [&] { return client.Encode(driver, call.SerializeAsString(), {}); });
  ASSERT_TRUE(Eventually([this] { return was_asked_for_plan_.load(); }));
  const TimePoint start = Clock::now();
  cluster_.Stop(3);
  caller.wait();
  EXPECT_LT(SecondsSince(start), 20);
}

// Half a character would make every heartbeat unreadable.
TEST_F(CoordinatorLinkTest, ALongStockReasonIsCutBetweenCharacters) {
  wire::Hello hello = TestShim::DefaultHello();
  hello.mutable_datanode()->set_id("dn");
  hello.mutable_datanode()->set_datanode_address("127.0.0.1:9866");
  hello.set_stock_reason(std::string(199, 'x') + "é");
  const TestShim plugin(cluster_.SocketPath(0), hello);
  EXPECT_TRUE(Eventually([this] { return heard_of_datanode_.load(); }));
}

}  // namespace
}  // namespace stripeline
