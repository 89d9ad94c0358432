// The helper's side of the local socket, with the test playing the DataNode's plugin.
#include <fcntl.h>

#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

using ::testing::HasSubstr;

wire::Hello DataNodeHello(const std::string& id) {
  wire::Hello hello = TestShim::DefaultHello();
  hello.mutable_datanode()->set_id(id);
  hello.mutable_datanode()->set_datanode_address("127.0.0.1:9866");
  hello.set_silence_limit_ms(1000);
  return hello;
}

class ShimTest : public ::testing::Test {
 protected:
  // Starts a plan in which node 0 takes the fingerprint of a block of its DataNode.
  std::future<Status> ReadThroughPlugin() {
    return std::async(std::launch::async, [this]() -> Status {
      const Ranges all = Span(0, block_.bytes);
      const Step step{"dn", {{all, BlockRead{block_, all}}}, {{{1}, all, Sink{.ranges = all}}}};
      JobControl control(Clock::now() + std::chrono::minutes(1), JobControl::kNoLimit);
      SL_TRY(control.Begin());
      const Addresses addresses = {{"dn", cluster_.Node(0).helper_address()}};
      SL_TRY(Execution(cluster_.helper(0).driver(), {{1, 1}, {"read", 512, {step}}, addresses},
                       control)
                 .Run());
      return {};
    });
  }

  void Lend(const wire::HelperMessage& open, uint64_t handle) {
    EXPECT_EQ(Decode(open.open().block()), block_);
    const Fd data = *OpenFile(cluster_.BlockPath(0, block_), O_RDONLY);
    const Fd meta = *OpenFile(cluster_.BlockPath(0, block_) + ".meta", O_RDONLY);
    wire::ShimMessage reply;
    reply.set_call(open.call());
    reply.mutable_files()->set_handle(handle);
    reply.mutable_files()->set_volume("volume-1");
    plugin_->Send(reply, {data.get(), meta.get()});
  }

  wire::ReleaseBlock AwaitRelease() {
    const wire::HelperMessage release = plugin_->Receive();
    wire::ShimMessage reply;
    reply.set_call(release.call());
    reply.mutable_done();
    plugin_->Send(reply);
    return release.release();
  }

  void Ping(uint64_t instance, uint64_t fell_back) {
    wire::ShimMessage ping;
    wire::Tally& tally = *ping.mutable_ping()->mutable_tally();
    tally.set_instance(instance);
    (*tally.mutable_counts())["repairs.fell_back.no_helper"] = fell_back;
    (*tally.mutable_counts())["repairs.fell_back.\"}\n"] = 1;
    plugin_->Send(ping);
    EXPECT_TRUE(plugin_->Receive().has_pong());
  }

  void SetUp() override {
    cluster_.Put(0, block_, RandomBytes(block_.bytes, 1));
    Ping(1, 0);
  }

  TestCluster cluster_{1, [](HelperSettings& settings) { settings.stall_timeout = Millis(1500); }};
  std::optional<TestShim> plugin_{std::in_place, cluster_.SocketPath(0), DataNodeHello("dn")};
  const BlockRef block_{"hdfs", "BP-1", -16, 1001, 5000};
};

TEST_F(ShimTest, ReadsLentFilesAndGivesThemBack) {
  std::future<Status> outcome = ReadThroughPlugin();
  Lend(plugin_->Receive(), 7);
  const wire::ReleaseBlock release = AwaitRelease();
  EXPECT_EQ(release.handle(), 7);
  EXPECT_FALSE(release.has_damage());
  EXPECT_TRUE(IsOk(outcome.get()));
}

TEST_F(ShimTest, HasTheDataNodeReportACorruptBlock) {
  ASSERT_TRUE(
      IsOk(WriteAt(*OpenFile(cluster_.BlockPath(0, block_), O_WRONLY), 4999, AsBytes("x"))));
  std::future<Status> outcome = ReadThroughPlugin();
  Lend(plugin_->Receive(), 7);
  EXPECT_EQ(Decode(AwaitRelease().damage()).code, ErrorCode::kCorrupt);
  EXPECT_TRUE(FailsWith(outcome.get(), ErrorCode::kCorrupt, "BP-1:blk_-16_1001"));
}

TEST_F(ShimTest, GivesBackFilesThatArriveTooLate) {
  std::future<Status> outcome = ReadThroughPlugin();
  const wire::HelperMessage open = plugin_->Receive();
  EXPECT_TRUE(FailsWith(outcome.get(), ErrorCode::kTimedOut, "DataNode did not answer"));
  Lend(open, 8);
  EXPECT_EQ(AwaitRelease().handle(), 8);
}

TEST_F(ShimTest, APluginThatGoesAwayFailsItsCallsAndFreesItsSeat) {
  EXPECT_THAT(
      TestShim(cluster_.SocketPath(0), DataNodeHello("other")).welcome().refusal().message(),
      HasSubstr("attached already"));
  std::future<Status> outcome = ReadThroughPlugin();
  ASSERT_TRUE(plugin_->Receive().has_open());
  plugin_.reset();
  EXPECT_TRUE(FailsWith(outcome.get(), ErrorCode::kUnavailable, "gone away"));
  EXPECT_TRUE(Eventually([this] {
    return !TestShim(cluster_.SocketPath(0), DataNodeHello("other")).welcome().has_refusal();
  }));
}

TEST_F(ShimTest, CountsThePluginsFallbacksOnceAcrossItsRestarts) {
  Ping(1, 3);
  Ping(1, 3);
  Ping(2, 1);
  EXPECT_EQ(cluster_.Metric("stripeline_repairs_total", {{"outcome", "fell_back"}}), 4);
}

TEST_F(ShimTest, RefusesAnotherProtocolAndHangsUpOnNonsense) {
  wire::Hello hello;
  hello.set_protocol_version(2);
  EXPECT_THAT(TestShim(cluster_.SocketPath(0), hello).welcome().refusal().message(),
              HasSubstr("not 2"));
  wire::ShimMessage message;
  message.set_call(9);
  plugin_->Send(message);
  wire::HelperMessage reply;
  EXPECT_TRUE(FailsWith(plugin_->channel().Receive(reply, Clock::now() + std::chrono::minutes(1)),
                        ErrorCode::kUnavailable));
  EXPECT_EQ(TestShim(cluster_.SocketPath(0)).welcome().helper_name(), "n0");
}

}  // namespace
}  // namespace stripeline
