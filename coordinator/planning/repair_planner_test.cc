#include "coordinator/planning/repair_planner.h"

#include "base/testing/support.h"
#include "coordinator/testing/messages.h"
#include "wire/convert.h"

namespace stripeline::coordinator {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;

// The digits of the nodes whose blocks a plan reads.
struct Readers {
  std::set<int> sources;
  std::set<int> spares;
  std::set<int> checksums_only;  // Among the spares.
};

class RepairPlannerTest : public ::testing::Test {
 protected:
  RepairPlannerTest() {
    for (int i = 0; i < 9; ++i) EXPECT_TRUE(IsOk(cluster_.Heartbeat(HeartbeatOf(i))));
  }

  static wire::HeartbeatRequest HeartbeatOf(int i) {
    return MakeHeartbeat("h" + std::to_string(i));
  }

  void StopHelper(int i) {
    wire::HeartbeatRequest heartbeat = HeartbeatOf(i);
    heartbeat.set_stopping(true);
    EXPECT_TRUE(IsOk(cluster_.Heartbeat(heartbeat)));
  }

  void ReportEveryDiskSlow() {
    for (int node = 1; node < 9; ++node) {
      wire::HeartbeatRequest heartbeat = HeartbeatOf(node);
      heartbeat.set_slow_disk(true);
      planner_.Hear(heartbeat);
    }
  }

  Readers PlanOnce() {
    const Result<wire::PlanRepairReply> reply = planner_.Plan(request_);
    EXPECT_TRUE(IsOk(reply));
    Readers readers;
    if (!reply.ok()) return readers;
    for (const wire::Step& step : reply->plan().steps()) {
      for (const wire::Input& input : step.inputs()) {
        if (!input.has_read()) continue;
        (step.optional() ? readers.spares : readers.sources).insert(step.node().back() - '0');
        if (step.outputs(0).sink().kind() == wire::Sink::KIND_CHECKSUMS) {
          readers.checksums_only.insert(step.node().back() - '0');
        }
      }
    }
    return readers;
  }

  Cluster cluster_{std::chrono::hours(1)};
  Metrics metrics_;
  Links links_{{}, cluster_, metrics_};
  RepairPlanner planner_{cluster_, links_, metrics_};
  wire::PlanRepairRequest request_ = MakePlanRequest();
};

TEST_F(RepairPlannerTest, RepliesWithThePlanAddressesAndHeldRecord) {
  EXPECT_FALSE(planner_.Plan(request_)->has_held());
  ASSERT_TRUE(IsOk(cluster_.Heartbeat(MakeHoldingHeartbeat("pool:blk_16"))));
  request_.set_scheme("ppr");
  request_.set_slice_bytes(4096);
  request_.mutable_task()->mutable_survivors(0)->mutable_node()->set_id("h1");
  request_.mutable_task()->mutable_survivors(1)->mutable_node()->set_id("stranger");
  const Result<wire::PlanRepairReply> reply = planner_.Plan(request_);
  ASSERT_TRUE(IsOk(reply));
  const Result<Plan> plan = Decode(reply->plan());
  ASSERT_TRUE(IsOk(plan));
  EXPECT_EQ(plan->scheme, "ppr");
  EXPECT_EQ(plan->slice_bytes, 4096U);
  EXPECT_EQ(reply->held().name(), "pool:blk_16");

  std::map<std::string, std::string> addresses;
  for (const wire::Node& node : reply->nodes()) addresses[node.id()] = node.helper_address();
  EXPECT_EQ(addresses.size(), 8U);
  EXPECT_EQ(addresses["dn-h0"], "h0:9890");
  EXPECT_EQ(addresses["h1"], "h1:9890");
}

TEST_F(RepairPlannerTest, EverySurvivorIsASourceEquallyOften) {
  std::map<int, int> uses;
  Readers last = PlanOnce();
  for (int round = 0; round < 40; ++round) {
    const Readers next = PlanOnce();
    EXPECT_EQ(next.spares.size(), 2U);
    EXPECT_THAT(next.sources, IsSupersetOf(last.spares));
    for (const int source : next.sources) ++uses[source];
    last = next;
  }
  for (int node = 1; node < 9; ++node) EXPECT_EQ(uses[node], 30) << node;
}

TEST_F(RepairPlannerTest, DeadHelpersAreLeftOutWhileTheRestLeaveASpare) {
  StopHelper(1);
  Readers readers = PlanOnce();
  EXPECT_THAT(readers.sources, ElementsAre(2, 3, 4, 5, 6, 7));
  EXPECT_THAT(readers.spares, ElementsAre(8));

  StopHelper(4);
  readers = PlanOnce();
  EXPECT_THAT(readers.sources, ElementsAre(2, 3, 5, 6, 7, 8));
  EXPECT_THAT(readers.spares, ElementsAre(1, 4));

  StopHelper(2);
  readers = PlanOnce();
  EXPECT_EQ(readers.sources.size(), 6U);
  EXPECT_THAT(readers.sources, IsSupersetOf({3, 5, 6, 7, 8}));
}

TEST_F(RepairPlannerTest, UnknownAndDetachedHelpersAreOnlySpares) {
  request_.mutable_task()->mutable_survivors(0)->mutable_node()->set_id("stranger1");
  wire::HeartbeatRequest detached = HeartbeatOf(2);
  detached.mutable_helper()->clear_datanode_id();
  ASSERT_TRUE(IsOk(cluster_.Heartbeat(detached)));
  for (int round = 0; round < 3; ++round) EXPECT_THAT(PlanOnce().spares, ElementsAre(1, 2));
  request_.set_max_spares(0);
  EXPECT_THAT(PlanOnce().spares, IsEmpty());
}

TEST_F(RepairPlannerTest, ALiveCopyStandsInForADeadOne) {
  for (const int dead : {1, 2, 3}) StopHelper(dead);
  ASSERT_TRUE(IsOk(cluster_.Heartbeat(HeartbeatOf(9))));
  wire::Holder& copy = *request_.mutable_task()->add_survivors();
  copy.set_index(3);
  copy.mutable_node()->set_id("dn-h9");
  EXPECT_THAT(PlanOnce().sources, ElementsAre(4, 5, 6, 7, 8, 9));
}

TEST_F(RepairPlannerTest, StragglersAndSlowDisksAreOnlySparesForAWhile) {
  wire::HeartbeatRequest heartbeat = HeartbeatOf(3);
  heartbeat.set_slow_disk(true);
  heartbeat.mutable_news()->add_stragglers("dn-h5");
  planner_.Hear(heartbeat);
  for (int round = 0; round < 3; ++round) EXPECT_THAT(PlanOnce().spares, ElementsAre(3, 5));
  planner_.Sweep(Clock::now() + std::chrono::seconds(10));
  EXPECT_THAT(PlanOnce().sources, AllOf(Contains(3), Not(Contains(5))));
  planner_.Sweep(Clock::now() + std::chrono::minutes(2));
  EXPECT_THAT(PlanOnce().sources, Contains(5));
}

TEST_F(RepairPlannerTest, BusyDisksGiveOneSpareToAFirstAttemptAndAllToTheNext) {
  request_.mutable_task()->mutable_group()->set_data_bytes(6 * kGiB);
  request_.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS);
  request_.set_ticket(1);
  EXPECT_EQ(PlanOnce().spares.size(), 2U);
  request_.set_ticket(2);
  EXPECT_EQ(PlanOnce().spares.size(), 1U);
  request_.clear_patience();
  EXPECT_EQ(PlanOnce().spares.size(), 2U);
}

TEST_F(RepairPlannerTest, WhenEveryDiskIsSlowEachIsReadEquallyOften) {
  ReportEveryDiskSlow();
  request_.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_CAPS);
  std::map<int, int> reads;
  for (uint64_t ticket = 1; ticket <= 40; ++ticket) {
    request_.set_ticket(ticket);
    const Readers readers = PlanOnce();
    ASSERT_EQ(readers.spares.size(), 1U);
    EXPECT_EQ(readers.checksums_only, readers.spares);
    for (const int source : readers.sources) ++reads[source];
  }
  for (int node = 1; node < 9; ++node) EXPECT_NEAR(reads[node], 30, 1) << node;

  request_.clear_patience();
  const Readers retry = PlanOnce();
  EXPECT_EQ(retry.spares.size(), 2U);
  EXPECT_THAT(retry.checksums_only, IsEmpty());
}

TEST_F(RepairPlannerTest, MostOfABurstIsPlannedOnceSlowDisksHaveSaidSo) {
  request_.mutable_task()->mutable_group()->set_data_bytes(6 * (8 * kMiB));
  request_.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS);
  request_.set_priority(2);
  std::vector<uint64_t> waiting;
  for (uint64_t ticket = 1; ticket <= 30; ++ticket) {
    request_.set_ticket(ticket);
    if (!planner_.Plan(request_)->has_plan()) waiting.push_back(ticket);
  }
  EXPECT_GE(waiting.size(), 20U);

  ReportEveryDiskSlow();
  for (const uint64_t ticket : waiting) {
    request_.set_ticket(ticket);
    EXPECT_EQ(PlanOnce().checksums_only.size(), 1U) << ticket;
  }
}

TEST_F(RepairPlannerTest, ARepairWaitsForAFullLinkUntilAnotherEnds) {
  request_.mutable_task()->mutable_group()->set_data_bytes(6 * kGiB);
  request_.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS);
  const auto waits = [this](uint64_t ticket) {
    request_.set_ticket(ticket);
    const wire::PlanRepairReply reply = *planner_.Plan(request_);
    EXPECT_NE(reply.has_plan(), reply.wait_ms() > 0);
    return !reply.has_plan();
  };
  for (uint64_t ticket = 1; ticket <= 8; ++ticket) EXPECT_FALSE(waits(ticket));
  EXPECT_TRUE(waits(9));
  wire::HeartbeatRequest heartbeat = HeartbeatOf(0);
  heartbeat.mutable_news()->add_ended_tickets(4);
  planner_.Hear(heartbeat);
  EXPECT_FALSE(waits(9));
  EXPECT_TRUE(waits(10));
}

TEST_F(RepairPlannerTest, DeadHoldersCanLeaveAGroupTooUrgentForTheCap) {
  RepairPlanner capped(cluster_, links_, metrics_, 1e6);
  request_.mutable_task()->mutable_targets(0)->mutable_node()->set_rack("/far");
  request_.set_ticket(1);
  request_.set_priority(2);
  StopHelper(1);
  EXPECT_GT(capped.Plan(request_)->pace(), 0U);
  StopHelper(2);
  EXPECT_EQ(capped.Plan(request_)->pace(), 0U);
}

TEST_F(RepairPlannerTest, RefusesWhatCannotBePlanned) {
  request_.set_scheme("teleport");
  EXPECT_TRUE(FailsWith(planner_.Plan(request_), ErrorCode::kInvalidArgument, "teleport"));
  request_.clear_scheme();
  request_.set_slice_bytes(1);
  EXPECT_TRUE(FailsWith(planner_.Plan(request_), ErrorCode::kInvalidArgument, "slice"));
  request_.clear_slice_bytes();
  request_.mutable_task()->mutable_survivors()->DeleteSubrange(0, 3);
  EXPECT_TRUE(FailsWith(planner_.Plan(request_), ErrorCode::kUnrecoverable));
  EXPECT_TRUE(FailsWith(planner_.Plan({}), ErrorCode::kInvalidArgument));
}

}  // namespace
}  // namespace stripeline::coordinator
