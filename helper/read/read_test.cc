#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "helper/testing/test_reader.h"

namespace stripeline {
namespace {

constexpr size_t kRange = 100'000;

// Only the tests of hedging have it strike.
void Patient(HelperSettings& settings) { settings.reads.hedge = std::chrono::seconds(10); }

class ReadTest : public ::testing::Test {
 protected:
  double Reads(const std::string& outcome, const std::string& reason = "") const {
    return cluster_.Metric("stripeline_reads_total", {{"outcome", outcome}, {"reason", reason}});
  }
  double Retries(const std::string& cause) const {
    return cluster_.Metric("stripeline_read_retries_total", {{"cause", cause}});
  }
  double WithoutSpare() const { return cluster_.Metric("stripeline_reads_without_spare_total"); }
  bool IsIdle() const { return cluster_.Metric("stripeline_slots_in_use") == 0; }
  void MakeWrong(int index) {
    Bytes wrong = group_.blocks[index];
    wrong[10 + index] ^= 1;
    cluster_.Put(index, group_.group.Block(index), wrong);
  }
  void Rot(int index) {
    std::fstream(cluster_.BlockPath(index, group_.group.Block(index))).seekp(10) << "rotten";
  }

  TestCluster cluster_{9, Patient};
  TestGroup group_ = cluster_.AddGroup("rs-6-3", kCell, 6 * 4 * kCell);
};

TEST_F(ReadTest, RandomRangesOfRandomLossesAreExact) {
  std::mt19937_64 random(4);
  int rebuilt = 0;
  for (const char* code : {"rs-6-3", "rs-3-2", "xor-2-1", "rs-legacy-6-3"}) {
    for (const uint64_t data_bytes : {uint64_t{1}, kCell + 1, 6 * kCell - 1, 40 * kCell + 777}) {
      const TestGroup group = cluster_.AddGroup(code, kCell, data_bytes, random());
      const Stripe& stripe = group.group.stripe;
      Indices stored(stripe.code().units());
      std::iota(stored.begin(), stored.end(), 0);
      std::erase_if(stored, [&](int index) { return !stripe.Stores(index); });
      for (int losses = 1; losses <= stripe.code().parity_units(); ++losses) {
        std::shuffle(stored.begin(), stored.end(), random);
        const TestReader reader(cluster_, group, {stored.begin(), stored.begin() + losses});
        for (const int index : {stored.front(), stored[losses - 1], stored.back()}) {
          const uint64_t offset = random() % stripe.BlockBytes(index);
          const uint64_t bytes = 1 + random() % (stripe.BlockBytes(index) - offset);
          ASSERT_TRUE(reader.ReadsExactly(index, offset, bytes)) << code << " " << data_bytes;
        }
        rebuilt += 2;
      }
    }
  }
  EXPECT_EQ(Reads("pipelined"), rebuilt);
  EXPECT_EQ(cluster_.Metric("stripeline_read_retries_total"), 0);
}

TEST_F(ReadTest, OnlyTheRangeIsReadAndSent) {
  ASSERT_TRUE(TestReader(cluster_, group_, {2}).ReadsExactly(2, 12'345, kRange));
  ASSERT_TRUE(Eventually([this] { return IsIdle(); }));
  EXPECT_EQ(cluster_.Metric("stripeline_disk_bytes_total", {{"direction", "read"}}), 7 * kRange);
  EXPECT_NEAR(cluster_.Metric("stripeline_network_bytes_total", {{"direction", "sent"}}),
              6 * kRange, 0.01 * 6 * kRange);
  EXPECT_EQ(WithoutSpare(), 0);
}

TEST_F(ReadTest, ALongRangeIsReadInPieces) {
  const TestGroup group = cluster_.AddGroup("rs-3-2", kMiB, 15 * kMiB);
  ASSERT_TRUE(TestReader(cluster_, group, {0}).ReadsExactly(0, 1, 5 * kMiB - 1));
  EXPECT_EQ(Reads("pipelined"), 3);
}

TEST_F(ReadTest, ManyThreadsShareAClientAndItsConnections) {
  const TestReader reader(cluster_, group_, {0});
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (uint64_t seed = 0; seed < 16; ++seed) {
    threads.emplace_back([&reader, seed] {
      std::mt19937_64 random(seed);
      for (int i = 0; i < 10; ++i)
        EXPECT_TRUE(reader.ReadsExactly(0, random() % kRange, 1 + random() % kRange));
    });
  }
  threads.clear();
  EXPECT_EQ(Reads("pipelined"), 160);
  EXPECT_LT(cluster_.helper(1).reads().pool().dialled(), 160 * 9 / 2);
}

TEST_F(ReadTest, ACorruptBlockAndThenACorruptSourceAreRoutedAround) {
  Rot(0);
  Rot(6);
  ASSERT_TRUE(TestReader(cluster_, group_, {}).ReadsExactly(0, 0, kRange));
  EXPECT_EQ(Retries("corrupt"), 2);
  EXPECT_EQ(Reads("pipelined"), 1);
  EXPECT_EQ(WithoutSpare(), 0);
}

TEST_F(ReadTest, DeadHelpersAreRoutedAroundAndRemembered) {
  const TestReader reader(cluster_, group_, {0});
  cluster_.Stop(1);
  cluster_.Stop(4);
  ASSERT_TRUE(reader.ReadsExactly(0, 0, kRange));
  EXPECT_EQ(Retries("unavailable"), 2);
  EXPECT_EQ(WithoutSpare(), 1);

  cluster_.Stop(5);
  EXPECT_TRUE(FailsWith(reader.Read(0, 0, kRange), ErrorCode::kUnrecoverable, ""));
  EXPECT_EQ(Reads("fell_back", "unrecoverable"), 1);
}

TEST_F(ReadTest, ASpoiltSumNeverReachesTheCaller) {
  ASSERT_TRUE(IsOk(cluster_.helper(3).faults().Arm("flip_bit")));
  ASSERT_TRUE(TestReader(cluster_, group_, {0}).ReadsExactly(0, 0, kRange));
  EXPECT_EQ(Retries("result_mismatch"), 1);

  ASSERT_TRUE(IsOk(cluster_.helper(1).faults().Arm("flip_bit:100")));
  EXPECT_TRUE(FailsWith(TestReader(cluster_, group_, {0}).Read(0, 0, kRange),
                        ErrorCode::kUnavailable, "does not match"));
}

TEST_F(ReadTest, AWrongSourceIsOutvoted) {
  MakeWrong(6);
  ASSERT_TRUE(TestReader(cluster_, group_, {0}).ReadsExactly(0, 0, kRange));
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 0);
}

TEST_F(ReadTest, AWrongSourceThatNobodyCanNameFailsTheRead) {
  MakeWrong(6);
  EXPECT_TRUE(FailsWith(TestReader(cluster_, group_, {0, 8}).Read(0, 0, kRange),
                        ErrorCode::kDisputed, "disagree"));
  EXPECT_EQ(Reads("failed", "disputed"), 1);
}

TEST_F(ReadTest, ZeroedParitiesDoNotOutvoteATrueOne) {
  const TestGroup tiny = cluster_.AddGroup("rs-6-3", kCell, 1000);
  for (const int index : {6, 7}) cluster_.Put(index, tiny.group.Block(index), Bytes(1000));
  EXPECT_TRUE(
      FailsWith(TestReader(cluster_, tiny, {0}).Read(0, 0, 1000), ErrorCode::kDisputed, ""));
}

TEST_F(ReadTest, AHeldGroupIsReadFromItsTrustedBlocksOrNotAtAll) {
  MakeWrong(2);
  wire::HeldGroup record;
  record.set_name(group_.group.Name());
  for (const int index : {1, 3, 4, 5, 6, 7}) record.add_trusted(index);
  cluster_.helper(1).ledger().Hold(record);
  EXPECT_TRUE(TestReader(cluster_, group_, {0}).ReadsExactly(0, 0, kRange));
  EXPECT_TRUE(FailsWith(TestReader(cluster_, group_, {0, 7}).Read(0, 0, kRange),
                        ErrorCode::kDisputed, "in doubt"));
}

TEST_F(ReadTest, AClientsFalseWordsAreRefusedAndHoldNothing) {
  const auto outcome = [this](auto spoil) {
    TestReader reader(cluster_, group_, {0});
    spoil(reader);
    return reader.Read(0, 0, kRange);
  };
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.code = "rs-legacy-6-3"; }),
                        ErrorCode::kDisputed, ""));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.data_bytes *= 2; }),
                        ErrorCode::kUnrecoverable, ""));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.code = "nonsense"; }),
                        ErrorCode::kInvalidArgument, "nonsense"));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.pool = "../state"; }),
                        ErrorCode::kUnrecoverable, ""));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.id = INT64_MAX; }),
                        ErrorCode::kInvalidArgument, "overflow"));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.blocks[3].index = UINT32_MAX; }),
                        ErrorCode::kInvalidArgument, "no block"));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.described.size = 0; }),
                        ErrorCode::kInvalidArgument, "sizeof"));
  EXPECT_TRUE(FailsWith(outcome([](TestReader& r) { r.blocks[3].node = nullptr; }),
                        ErrorCode::kInvalidArgument, "node"));
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 0);
  EXPECT_TRUE(TestReader(cluster_, group_, {0}).ReadsExactly(0, 0, kRange));
}

TEST_F(ReadTest, ARangePastTheEndIsRefused) {
  const TestReader reader(cluster_, group_, {0});
  EXPECT_TRUE(reader.ReadsExactly(0, 4 * kCell - 1, 1));
  for (const uint64_t offset : {4 * kCell - 1, 4 * kCell, UINT64_MAX}) {
    EXPECT_TRUE(FailsWith(reader.Read(0, offset, 2), ErrorCode::kOutOfRange, "pass the end"));
  }
  EXPECT_EQ(Reads("failed", "out_of_range"), 3);
}

TEST_F(ReadTest, AHelperConnectsToNoAddressThatAClientGives) {
  const Listener bait = *Listener::Open({"127.0.0.1", 0});
  const std::string address = Address{"127.0.0.1", bait.port()}.ToString();
  TestReader reader(cluster_, group_, {0});
  for (stripeline_block& block : std::span(reader.blocks).subspan(1))
    block.node = block.rack = address.c_str();
  EXPECT_TRUE(FailsWith(reader.Read(0, 0, kRange), ErrorCode::kUnrecoverable,
                        "7 of the nodes have no helper"));
  EXPECT_FALSE(bait.Accept()->has_value());
}

TEST_F(ReadTest, TheClientsPortTakesNoPlan) {
  ControlChannel channel(*Socket::Dial(cluster_.helper(1).client_address()), AttemptId{1, 1});
  wire::DriverMessage message;
  message.mutable_prepare()->set_protocol_version(1);
  ASSERT_TRUE(IsOk(channel.Send(message)));
  wire::ParticipantMessage answer;
  EXPECT_TRUE(Eventually([&] { return !channel.Flush().ok() || !channel.Receive(answer).ok(); }));
  EXPECT_EQ(answer.body_case(), wire::ParticipantMessage::BODY_NOT_SET);
  EXPECT_TRUE(Eventually([&] { return cluster_.Metric("stripeline_peer_refusals_total") == 1; }));
}

TEST(ReadHedgeTest, ASlowSourceIsLeftOutAndRemembered) {
  TestCluster cluster(9);
  const TestGroup group = cluster.AddGroup("rs-6-3", kCell, 6 * 4 * kCell);
  const TestReader reader(cluster, group, {0});
  ASSERT_TRUE(IsOk(cluster.helper(3).faults().Arm("hang_read:100")));
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(reader.ReadsExactly(0, i, kRange));
  EXPECT_EQ(cluster.Metric("stripeline_faults_fired_total"), 1);
  EXPECT_GE(cluster.Metric("stripeline_read_retries_total", {{"cause", "timed_out"}}), 1);
}

TEST(ReadHedgeTest, ASlowBlockIsRebuiltAndAnIrreplaceableOneAwaited) {
  TestCluster cluster(5);
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 3 * 8 * kCell);
  ASSERT_TRUE(IsOk(cluster.helper(2).faults().Arm("slow_read:100")));
  ASSERT_TRUE(TestReader(cluster, group, {}).ReadsExactly(2, 0, 8 * kCell));
  EXPECT_EQ(cluster.Metric("stripeline_reads_total", {{"outcome", "pipelined"}}), 1);
  EXPECT_TRUE(TestReader(cluster, group, {0, 4}).ReadsExactly(0, 0, 8 * kCell));
  EXPECT_GE(cluster.Metric("stripeline_faults_fired_total"), 2);
}

TEST(ReadSilenceTest, SilentHelpersAreWaitedForOnlyOnce) {
  TestCluster cluster(5, Patient);
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 3 * kCell);
  TestReader reader(cluster, group, {0}, {.patience_ms = 300});
  std::vector<Listener> mutes;
  std::deque<std::string> addresses;
  for (stripeline_block& block : reader.blocks) {
    mutes.push_back(*Listener::Open({"127.0.0.1", 0}));
    block.helper =
        addresses.emplace_back(Address{"127.0.0.1", mutes.back().port()}.ToString()).c_str();
  }
  EXPECT_TRUE(FailsWith(reader.Read(0, 0, 1), ErrorCode::kUnavailable, "silent"));
  EXPECT_TRUE(FailsWith(reader.Read(0, 0, 1), ErrorCode::kUnavailable, "not long ago"));
  int connections = 0;
  for (const Listener& mute : mutes) {
    while (mute.Accept()->has_value()) ++connections;
  }
  EXPECT_EQ(connections, 2);
}

TEST(ReadSlotsTest, AReadLeavesItsSlotsAndConnectionsToTheNext) {
  TestCluster cluster(4, [](HelperSettings& settings) {
    Patient(settings);
    settings.reads.slots = 2;
  });
  const TestGroup group = cluster.AddGroup("xor-2-1", kCell, 2 * kCell);
  const TestReader reader(cluster, group, {0});
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(reader.ReadsExactly(0, i, 1000));
  EXPECT_EQ(cluster.Metric("stripeline_read_retries_total"), 0);
  EXPECT_EQ(cluster.Metric("stripeline_peer_refusals_total"), 0);
  EXPECT_LT(cluster.helper(1).reads().pool().dialled(), 30);
}

TEST(ReadSlotsTest, ReadsAndRepairsDoNotTakeEachOthersSlots) {
  TestCluster cluster(4, [](HelperSettings& settings) {
    Patient(settings);
    settings.slots = settings.reads.slots = 1;
  });
  const TestGroup group = cluster.AddGroup("xor-2-1", kCell, 2 * kCell);
  const TestReader reader(cluster, group, {0});
  ASSERT_TRUE(IsOk(cluster.helper(2).faults().Arm("hang_read")));
  std::jthread stuck([&] { EXPECT_TRUE(reader.ReadsExactly(0, 0, kCell)); });
  ASSERT_TRUE(Eventually([&] { return cluster.Metric("stripeline_faults_fired_total") == 1; }));
  EXPECT_TRUE(FailsWith(reader.Read(0, 0, 1), ErrorCode::kBusy, ""));
  EXPECT_EQ(cluster.Repair(cluster.Request(group, {{0, 3}})).outcome(),
            wire::RepairResult::OUTCOME_REBUILT);
  cluster.helper(2).faults().ReleaseHangs();
}

}  // namespace
}  // namespace stripeline
