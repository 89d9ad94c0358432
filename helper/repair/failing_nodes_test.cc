// Repairs while disks, helpers and links fail.
#include <fcntl.h>

#include <list>
#include <thread>

#include "helper/testing/test_cluster.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Outcome = wire::RepairResult;

constexpr int kTarget = 9;

// Stands in front of a helper. It relays control connections, and swallows those that pull.
class StreamEater {
 public:
  explicit StreamEater(Address helper)
      : helper_(std::move(helper)), thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested()) Relay();
        }) {}

  std::string address() const { return "127.0.0.1:" + std::to_string(listener_.port()); }
  int eaten() const { return eaten_; }

 private:
  struct Pair {
    ControlChannel caller;
    std::optional<ControlChannel> callee;
  };

  void Relay() {
    if (auto socket = *listener_.Accept()) pairs_.push_back({ControlChannel(*std::move(socket))});
    pairs_.remove_if([this](Pair& pair) { return !RelayOne(pair).ok(); });
    std::this_thread::sleep_for(Millis(1));
  }

  Status RelayOne(Pair& pair) {
    wire::DriverMessage order;
    SL_ASSIGN(const bool ordered, pair.caller.Receive(order));
    eaten_ += order.has_pull() ? 1 : 0;
    if (order.has_prepare()) pair.callee.emplace(*Socket::Dial(helper_), pair.caller.attempt());
    if (!pair.callee) return {};
    SL_TRY(ordered ? pair.callee->Send(order) : pair.callee->Flush());
    wire::ParticipantMessage answer;
    SL_ASSIGN(const bool answered, pair.callee->Receive(answer));
    return answered ? pair.caller.Send(answer) : Status();
  }

  const Address helper_;
  const Listener listener_ = *Listener::Open({"127.0.0.1", 0});
  std::list<Pair> pairs_;
  std::atomic<int> eaten_ = 0;
  std::jthread thread_;
};

class FailingNodesTest : public ::testing::Test {
 protected:
  void Arm(int node, std::string_view faults) {
    ASSERT_TRUE(IsOk(cluster_.helper(node).faults().Arm(faults)));
  }

  void MoveHelper(int index, const std::string& address) {
    request_.mutable_task()->mutable_survivors(index - 1)->mutable_node()->set_helper_address(
        address);
  }

  void ExpectRebuiltWithout(int index, const std::string& cause) {
    const wire::RepairResult result = cluster_.Repair(request_);
    ASSERT_EQ(result.outcome(), Outcome::OUTCOME_REBUILT) << result.detail();
    EXPECT_THAT(result.sources(), ::testing::Not(::testing::Contains(index)));
    EXPECT_EQ(result.spares_size(), 1);
    EXPECT_EQ(cluster_.Metric("stripeline_attempt_failures_total", {{"cause", cause}}), 1);
    EXPECT_TRUE(cluster_.Holds(kTarget, group_, 0));
  }

  TestCluster cluster_{11, [](HelperSettings& settings) { settings.stall_timeout = Millis(1500); }};
  const TestGroup group_ = cluster_.AddGroup("rs-6-3", kCell, 24 * kCell);
  wire::RepairRequest request_ = cluster_.Request(group_, {{0, kTarget}});
};

TEST_F(FailingNodesTest, RoutesAroundACorruptSource) {
  const Fd file = *OpenFile(cluster_.BlockPath(3, group_.group.Block(3)), O_WRONLY);
  ASSERT_TRUE(IsOk(WriteAt(file, 3 * kCell + 5, AsBytes("rot"))));
  ExpectRebuiltWithout(3, "corrupt");
}

TEST_F(FailingNodesTest, RoutesAroundAMissingBlock) {
  std::filesystem::remove(cluster_.BlockPath(1, group_.group.Block(1)));
  ExpectRebuiltWithout(1, "not_found");
}

TEST_F(FailingNodesTest, RoutesAroundAFailingDisk) {
  Arm(4, "fail_read");
  ExpectRebuiltWithout(4, "disk");
}

TEST_F(FailingNodesTest, RoutesAroundADeadHelper) {
  cluster_.Stop(6);
  ExpectRebuiltWithout(6, "unavailable");
}

TEST_F(FailingNodesTest, RoutesAroundAFrozenHelper) {
  const Listener never_answers = *Listener::Open({"127.0.0.1", 0});
  MoveHelper(2, "127.0.0.1:" + std::to_string(never_answers.port()));
  ExpectRebuiltWithout(2, "timed_out");

  // The next repair does not wait for it again, unless that would leave it no spare.
  const TestGroup next = cluster_.AddGroup("rs-6-3", kCell, kCell * 6, 2);
  EXPECT_THAT(cluster_.Repair(cluster_.Request(next, {{0, kTarget}})).sources(),
              ElementsAre(1, 3, 4, 5, 6, 7));
  const TestGroup narrow = cluster_.AddGroup("rs-3-2", kCell, kCell * 3, 3);
  EXPECT_THAT(cluster_.Repair(cluster_.Request(narrow, {{0, kTarget}})).spares(), ElementsAre(2));
}

TEST_F(FailingNodesTest, RoutesAroundAnotherNodesHelper) {
  MoveHelper(2, cluster_.Node(10).helper_address());
  ExpectRebuiltWithout(2, "unavailable");
}

TEST_F(FailingNodesTest, RoutesAroundANodeThatOnlyTheDriverReaches) {
  const StreamEater eater(cluster_.helper(3).address());
  MoveHelper(3, eater.address());
  ExpectRebuiltWithout(3, "timed_out");
  EXPECT_GE(eater.eaten(), 1);
}

TEST_F(FailingNodesTest, Hdfs15240AReadThatReturnsLateSpoilsNothing) {
  Arm(2, "hang_read");
  ExpectRebuiltWithout(2, "timed_out");
  EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total"), 1);

  const TestGroup second = cluster_.AddGroup("rs-6-3", kCell, 24 * kCell, 2);
  wire::RepairRequest request = cluster_.Request(second, {{0, kTarget}});
  request.set_paced(true);
  TestShim shim(cluster_.SocketPath(kTarget));
  wire::ShimMessage grant;
  grant.set_call(shim.StartRepair(request));
  ASSERT_TRUE(Eventually([&] { return cluster_.HasStagedFiles(kTarget); }));
  cluster_.helper(2).faults().ReleaseHangs();
  grant.mutable_grant()->set_offset(kMiB);
  shim.Send(grant);
  EXPECT_EQ(shim.AwaitResult(grant.call()).result_mismatches(), 0);
  EXPECT_TRUE(cluster_.Holds(kTarget, second, 0));
  EXPECT_TRUE(cluster_.Holds(kTarget, group_, 0));
}

TEST_F(FailingNodesTest, ARetryWaitsForASlowDiskToGiveUpItsStagedBlock) {
  // The target's only block sits in a write that outlasts the stall timeout, and a source fails.
  Arm(kTarget, "hang_write");
  const TestGroup large = cluster_.AddGroup("rs-3-2", kMiB, 9 * kMiB);
  wire::RepairRequest request = cluster_.Request(large, {{0, kTarget}});
  request.set_paced(true);
  TestShim shim(cluster_.SocketPath(kTarget));
  wire::ShimMessage grant;
  grant.set_call(shim.StartRepair(request));
  grant.mutable_grant()->set_offset(2 * kMiB);
  shim.Send(grant);
  ASSERT_TRUE(Eventually([&] { return cluster_.Metric("stripeline_faults_fired_total") == 1; }));
  cluster_.Stop(1);
  std::this_thread::sleep_for(Millis(2000));
  cluster_.helper(kTarget).faults().ReleaseHangs();
  grant.mutable_grant()->set_offset(3 * kMiB);
  shim.Send(grant);
  EXPECT_EQ(shim.AwaitResult(grant.call()).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster_.Holds(kTarget, large, 0));
}

TEST_F(FailingNodesTest, SparesThatFailCostOnlyTheirEquations) {
  cluster_.Stop(7);
  Arm(8, "hang_read");
  const wire::RepairResult result = cluster_.Repair(request_);
  EXPECT_EQ(result.attempts(), 1);
  EXPECT_THAT(result.spares(), ElementsAre());
  EXPECT_TRUE(cluster_.Holds(kTarget, group_, 0));
  EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total"), 1);
  EXPECT_EQ(cluster_.Metric("stripeline_repairs_without_spare_total"), 1);
}

TEST_F(FailingNodesTest, GivesUpOnceTooFewSourcesAreLeft) {
  for (const int node : {1, 4, 8}) cluster_.Stop(node);
  const wire::RepairResult result = cluster_.Repair(request_);
  EXPECT_EQ(result.outcome(), Outcome::OUTCOME_FAILED);
  EXPECT_EQ(result.reason(), "too_few_sources");
  EXPECT_THAT(result.detail(), HasSubstr("refused"));
  EXPECT_TRUE(cluster_.Lacks(kTarget, group_, 0));
}

TEST_F(FailingNodesTest, OneTargetsFailingDiskLeavesNoTargetWithABlock) {
  Arm(10, "fail_write");
  const wire::RepairResult result =
      cluster_.Repair(cluster_.Request(group_, {{0, kTarget}, {7, 10}}));
  EXPECT_EQ(result.reason(), "target_disk");
  EXPECT_THAT(result.detail(), HasSubstr("injected write error"));
  EXPECT_TRUE(cluster_.Lacks(kTarget, group_, 0));
  EXPECT_TRUE(cluster_.Lacks(10, group_, 7));
}

}  // namespace
}  // namespace stripeline
