// Both sides of Start.may_end: a real driver's participant against a real helper.
#include "base/version.h"
#include "helper/driver/participant.h"
#include "helper/testing/test_cluster.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

constexpr uint64_t kBytes = 1000;

class ImpliedEndTest : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(Eventually([&] { return Slots() == 0; }));
    EXPECT_EQ(cluster_.Metric("stripeline_peer_refusals_total"), 0);
  }

  double Slots() const { return cluster_.Metric("stripeline_slots_in_use"); }

  // It has been told to fingerprint a block for a client, up to `position_limit`.
  Participant Started(uint64_t position_limit = kBytes) {
    const std::string address = cluster_.helper(0).address().ToString();
    Participant node("n0", address, /*optional=*/false, /*stages_blocks=*/false);
    node.Connect(pool_, {++last_plan_, 1});
    const Ranges all = Span(0, kBytes);
    const BlockRead read{group_.group.Block(0), all};
    const Sink sink{.kind = Sink::Kind::kFingerprint, .ranges = all};
    wire::DriverMessage message;
    wire::Prepare& prepare = *message.mutable_prepare();
    prepare.set_protocol_version(kProtocolVersion);
    prepare.set_node("n0");
    prepare.mutable_client();
    (*prepare.mutable_addresses())["n0"] = address;
    *prepare.mutable_plan() =
        Encode(Plan{"read", 512, {{"n0", {{all, read}}, {{{1}, all, sink}}}}});
    node.Send(message, /*answered=*/true);
    AwaitAnswer(node);
    message.mutable_start()->set_position_limit(position_limit);
    message.mutable_start()->set_may_end(true);
    node.Send(message, /*answered=*/true);
    return node;
  }

  static void AwaitAnswer(Participant& node) {
    EXPECT_TRUE(Eventually([&] {
      node.Poll(std::chrono::minutes(1));
      return !node.awaited();
    }));
  }

  TestCluster cluster_{3};
  const TestGroup group_ = cluster_.AddGroup("xor-2-1", 64 * kKiB, 2 * kBytes);
  ConnectionPool pool_;
  uint64_t last_plan_ = 0;
};

// A heartbeat may spoil any one round.
TEST_F(ImpliedEndTest, FreesTheSlotAndTheConnection) {
  int clean_rounds = 0;
  for (int round = 0; round < 20; ++round) {
    Participant node = Started();
    AwaitAnswer(node);
    ASSERT_TRUE(node.finished());
    if (node.finished()->ended() && node.connected()) {
      ++clean_rounds;
      EXPECT_EQ(Slots(), 0);
    }
    node.Release(pool_);
    ASSERT_TRUE(Eventually([&] { return Slots() == 0; }));
  }
  EXPECT_GT(clean_rounds, 10);
  EXPECT_LE(pool_.dialled(), 21 - clean_rounds);
}

TEST_F(ImpliedEndTest, IsOffOnceTheNodeHearsMore) {
  Participant node = Started(/*position_limit=*/0);
  wire::DriverMessage advance;
  advance.mutable_advance()->set_position_limit(kBytes);
  node.Send(advance, /*answered=*/false);
  AwaitAnswer(node);
  ASSERT_TRUE(node.finished());
  EXPECT_FALSE(node.finished()->ended());
  EXPECT_EQ(Slots(), 1);
  node.End();
  AwaitAnswer(node);
  node.Release(pool_);
  Started();
  EXPECT_EQ(pool_.dialled(), 1);
}

TEST_F(ImpliedEndTest, AMessageThatCrossesItCostsOnlyTheConnection) {
  for (const bool ends : {false, true}) {
    Participant node = Started();
    ASSERT_TRUE(Eventually([&] { return Slots() == 0; }));
    wire::DriverMessage alive;
    alive.mutable_alive();
    ends ? node.End() : node.Send(alive, /*answered=*/false);
    AwaitAnswer(node);
    ASSERT_TRUE(node.finished());
    EXPECT_EQ(node.finished()->digests_size(), 1);
    EXPECT_FALSE(node.connected());
  }
}

TEST_F(ImpliedEndTest, ACrossingMessageIsNoRefusal) {
  wire::DriverMessage alive;
  alive.mutable_alive();
  wire::DriverMessage end;
  end.mutable_end();
  for (const wire::DriverMessage& message : {alive, end}) {
    ControlChannel channel(*Socket::Dial(cluster_.helper(0).address()), AttemptId{1, 1});
    ASSERT_TRUE(IsOk(channel.Send(message)));
    EXPECT_TRUE(Eventually([&] { return !channel.Flush().ok() || !channel.socket().IsQuiet(); }));
  }
  // The server has done with those once it serves this.
  Started();
}

}  // namespace
}  // namespace stripeline
