// Whatever arrives on the helpers' port fails by itself, and the helper goes on.
#include <thread>

#include "base/version.h"
#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

using ::testing::HasSubstr;

class BadPeerTest : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(Eventually([&] { return cluster_.Metric("stripeline_slots_in_use") == 0; }));
    EXPECT_TRUE(cluster_.Lacks(3, group_, 0));
    EXPECT_EQ(cluster_.Repair(cluster_.Request(group_, {{0, 3}})).attempts(), 1);
    EXPECT_TRUE(cluster_.Holds(3, group_, 0));
  }

  Socket Dial() { return *Socket::Dial(cluster_.helper(3).address()); }

  void ExpectHangUpAfter(const Bytes& bytes) {
    const Socket socket = Dial();
    ASSERT_TRUE(Eventually([&] { return *socket.Write(bytes) == bytes.size(); }));
    EXPECT_TRUE(Eventually([&] { return !socket.IsQuiet(); }));
  }

  static Bytes Framed(const std::string& payload) {
    Bytes frame(kFrameHeaderBytes);
    frame.insert(frame.end(), payload.begin(), payload.end());
    SealFrame({}, frame);
    return frame;
  }

  wire::DriverMessage Prepare() {
    const RepairTask task = *Decode(cluster_.Request(group_, {{0, 3}}).task());
    wire::DriverMessage message;
    wire::Prepare& prepare = *message.mutable_prepare();
    prepare.set_protocol_version(kProtocolVersion);
    prepare.set_node("n3");
    *prepare.mutable_plan() = Encode(*PlanRepair("chain", task, {}));
    for (const auto& [node, address] : cluster_.addresses()) {
      (*prepare.mutable_addresses())[node] = address;
    }
    return message;
  }

  // Sends the messages, and returns the first answer that is more than a heartbeat.
  static wire::ParticipantMessage Ask(ControlChannel& channel,
                                      const std::vector<wire::DriverMessage>& messages) {
    for (const wire::DriverMessage& message : messages) EXPECT_TRUE(IsOk(channel.Send(message)));
    wire::ParticipantMessage answer;
    EXPECT_TRUE(Eventually([&] {
      return channel.Flush().ok() && *channel.Receive(answer) && !answer.has_progress();
    }));
    return answer;
  }

  std::string FailureOf(const std::vector<wire::DriverMessage>& messages) {
    ControlChannel channel(Dial(), AttemptId{1, 1});
    return Ask(channel, messages).failure().error().message();
  }

  TestCluster cluster_{4, [](HelperSettings& settings) { settings.stall_timeout = Millis(1500); }};
  const TestGroup group_ = cluster_.AddGroup("xor-2-1", 64 * kKiB, kMiB);
};

TEST_F(BadPeerTest, MalformedAndOversizedFramesAreRefused) {
  Bytes oversized = Framed("");
  StoreBigEndian<uint32_t>(&oversized[4], kMaxControlBytes + 1);
  Bytes damaged = Framed(Prepare().SerializeAsString());
  damaged.back() ^= 1;
  const std::string http = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n";
  for (const Bytes& bytes :
       {Bytes(http.begin(), http.end()), oversized, damaged, Framed("\xff\xff\xff"), Framed("")}) {
    ExpectHangUpAfter(bytes);
  }
  EXPECT_TRUE(Eventually([&] {
    return cluster_.Metric("stripeline_peer_refusals_total", {{"reason", "protocol"}}) == 5;
  }));
}

TEST_F(BadPeerTest, AFrameThatNeverEndsIsGivenUp) {
  Bytes half = Framed(Prepare().SerializeAsString());
  half.resize(half.size() / 2);
  ExpectHangUpAfter(half);
}

TEST_F(BadPeerTest, ALatePullGetsNothing) {
  wire::DriverMessage pull;
  pull.mutable_pull()->set_protocol_version(kProtocolVersion);
  pull.mutable_pull()->set_stream(1);
  ExpectHangUpAfter(Framed(pull.SerializeAsString()));
  EXPECT_TRUE(Eventually([&] {
    return cluster_.Metric("stripeline_peer_refusals_total", {{"reason", "not_found"}}) == 1;
  }));
}

TEST_F(BadPeerTest, BadPlansGetTheirReason) {
  wire::DriverMessage message = Prepare();
  message.mutable_prepare()->set_protocol_version(99);
  EXPECT_THAT(FailureOf({message}), HasSubstr("not 99"));

  message = Prepare();
  message.mutable_prepare()->mutable_addresses()->erase("n2");
  EXPECT_THAT(FailureOf({message}), HasSubstr("no address for node n2"));

  message = Prepare();
  message.mutable_prepare()->mutable_plan()->set_slice_bytes(kGiB);
  EXPECT_THAT(FailureOf({message}), HasSubstr("slice"));

  wire::DriverMessage seal;
  seal.mutable_seal();
  EXPECT_THAT(FailureOf({Prepare(), seal}), HasSubstr("out of turn"));
}

TEST_F(BadPeerTest, ADriverThatFreezesLosesItsSlotAndItsStagedBlock) {
  ControlChannel channel(Dial(), AttemptId{1, 1});
  wire::DriverMessage admit;
  admit.mutable_admit();
  ASSERT_TRUE(Ask(channel, {Prepare(), admit}).admission().admitted());
  wire::DriverMessage open;
  open.mutable_open();
  ASSERT_TRUE(Ask(channel, {open}).has_ready());
  ASSERT_TRUE(cluster_.HasStagedFiles(3));
  EXPECT_TRUE(Eventually([&] { return !cluster_.HasStagedFiles(3); }));
  EXPECT_EQ(cluster_.Metric("stripeline_step_failures_total", {{"reason", "driver_lost"}}), 1);
}

TEST_F(BadPeerTest, AResumedAttemptKeepsInTouchWhileItOpens) {
  ControlChannel channel(Dial(), AttemptId{1, 1});
  wire::DriverMessage admit;
  admit.mutable_admit();
  wire::DriverMessage open;
  open.mutable_open();
  wire::DriverMessage keep;
  keep.mutable_keep();
  wire::Hello hello = TestShim::DefaultHello();
  hello.mutable_datanode()->set_id("dn");
  hello.mutable_datanode()->set_datanode_address("127.0.0.1:9866");
  TestShim plugin(cluster_.SocketPath(3), hello);
  wire::ShimMessage ping;
  ping.mutable_ping();
  plugin.Send(ping);
  ASSERT_TRUE(plugin.Receive().has_pong());
  ASSERT_TRUE(Ask(channel, {Prepare(), admit}).admission().admitted());
  ASSERT_TRUE(Ask(channel, {open}).has_ready());
  ASSERT_TRUE(Ask(channel, {keep}).has_kept());

  // The next attempt reads a block that the DataNode never lends.
  const Ranges all = Span(0, 1000);
  const BlockRead read{{"hdfs", "BP-1", -16, 1, 1000}, all};
  wire::DriverMessage resume = Prepare();
  *resume.mutable_prepare()->mutable_plan() =
      Encode(Plan{"read", 512, {{"n3", {{all, read}}, {{{1}, all, Sink{.ranges = all}}}}}});
  ASSERT_TRUE(Ask(channel, {resume, admit}).admission().admitted());
  ASSERT_TRUE(IsOk(channel.Send(open)));
  ASSERT_TRUE(plugin.Receive().has_open());
  wire::ParticipantMessage answer;
  for (int heartbeats = 0; heartbeats < 3; ++heartbeats) {
    ASSERT_TRUE(Eventually([&] { return *channel.Receive(answer); }));
    ASSERT_TRUE(answer.has_progress());
  }
}

}  // namespace
}  // namespace stripeline
