#include "plan/scheduler.h"

#include <numeric>

#include "base/testing/support.h"
#include "plan/cost.h"
#include "plan/testing/tasks.h"

namespace stripeline {
namespace {

using Patience = Scheduler::Patience;
using std::chrono::seconds;

constexpr uint64_t kScheduledBytes = 64 * kMiB;

RepairTask TaskOf(uint64_t block_bytes) {
  return TaskToRebuild(*Stripe::Make(*Code::Parse("rs-6-3"), 1024, 6 * block_bytes), {0});
}

class SchedulerTest : public ::testing::Test {
 protected:
  Scheduler::Turn Ask(Scheduler& scheduler, int priority,
                      Patience patience = Patience::kForBusyLinks) {
    Result<Scheduler::Turn> turn =
        scheduler.Ask({++ticket_, priority, patience, "auto"}, task_, topology_, now_);
    EXPECT_TRUE(IsOk(turn));
    return turn.ok() ? *std::move(turn) : Scheduler::Turn();
  }

  // Asks until it is told to wait, or 100 times.
  int Fill(Scheduler& scheduler, int priority) {
    int admitted = 0;
    while (admitted < 100 && Ask(scheduler, priority).plan) ++admitted;
    return admitted;
  }

  const Limit into_target_{Limit::Kind::kLinkIn, "t0"};
  RepairTask task_ = TaskOf(kScheduledBytes);
  Topology topology_;
  TimePoint now_ = TimePoint() + seconds(1000);
  uint64_t ticket_ = 0;
};

TEST_F(SchedulerTest, APlanCountsUntilItEndsOrIsReplacedOrForgotten) {
  Scheduler scheduler;
  const Plan first = *Ask(scheduler, 2).plan;
  Load without_writes = EstimateCost(first, topology_).load;
  EXPECT_EQ(without_writes.erase({Limit::Kind::kDisk, "t0"}), 1U);
  EXPECT_EQ(scheduler.backlog(), without_writes);
  scheduler.Advance(1, 0.75, now_ + seconds(3));
  EXPECT_EQ(scheduler.backlog().at(into_target_), kScheduledBytes / 4);

  Ask(scheduler, 2);
  --ticket_;
  Ask(scheduler, 1);
  Ask(scheduler, 2);
  scheduler.End(3);
  EXPECT_EQ(scheduler.backlog().at(into_target_), kScheduledBytes + kScheduledBytes / 4);
  scheduler.Expire(now_ + Scheduler::kLease);
  EXPECT_EQ(scheduler.backlog().at(into_target_), kScheduledBytes / 4);
  scheduler.Expire(now_ + seconds(3) + Scheduler::kLease);
  EXPECT_TRUE(scheduler.backlog().empty());
}

TEST_F(SchedulerTest, AFullLinkHoldsBackOnlyThoseWhoCanWait) {
  Scheduler scheduler;
  task_ = TaskOf(kGiB);
  EXPECT_EQ(Fill(scheduler, 2), 8);
  EXPECT_GT(Ask(scheduler, 2).wait, Millis(0));
  scheduler.End(1);
  EXPECT_EQ(Fill(scheduler, 2), 1);
  EXPECT_TRUE(Ask(scheduler, 2, Patience::kForCaps).plan);
}

TEST_F(SchedulerTest, ALinkTakesMorePlansWhileTheyAreBrief) {
  for (const auto& [mebibytes, plans] : {std::pair(128, 14), {16, 48}}) {
    Scheduler scheduler;
    task_ = TaskOf(mebibytes * kMiB);
    const int during_the_trial = Fill(scheduler, 2);
    now_ += Scheduler::kDiskTrial;
    EXPECT_EQ(during_the_trial + Fill(scheduler, 2), plans);
  }
}

TEST_F(SchedulerTest, AnIdleDiskTakesFewPlansUntilItCouldHaveBeenCalledSlow) {
  Scheduler scheduler;
  task_ = TaskOf(8 * kMiB);
  EXPECT_EQ(Fill(scheduler, 2), 8);
  EXPECT_TRUE(Ask(scheduler, 1).plan);
  scheduler.End(ticket_);
  now_ += Scheduler::kDiskTrial - Millis(1);
  scheduler.End(1);
  EXPECT_EQ(Fill(scheduler, 2), 1);
  now_ += Millis(1);
  EXPECT_EQ(Fill(scheduler, 2), 40);

  now_ += Scheduler::kLease;
  scheduler.Expire(now_);
  EXPECT_EQ(Fill(scheduler, 2), 8);
}

TEST_F(SchedulerTest, ADiskWhosePlansEndInBatchesIsTriedOnlyOnce) {
  Scheduler scheduler;
  task_ = TaskOf(8 * kMiB);
  for (const TimePoint end = now_ + Scheduler::kDiskTrial; now_ < end; now_ += Millis(100)) {
    uint64_t ticket = ticket_;
    ASSERT_EQ(Fill(scheduler, 2), 8);
    while (ticket < ticket_) scheduler.End(++ticket);
    scheduler.Expire(now_);
    ASSERT_TRUE(scheduler.backlog().empty());
  }
  EXPECT_EQ(Fill(scheduler, 2), 48);

  // Its rest counts from the end of its plans, however long ago they were made.
  now_ += Scheduler::kDiskRest;
  scheduler.Expire(now_);
  for (uint64_t ticket = 1; ticket <= ticket_; ++ticket) scheduler.End(ticket);
  now_ += Scheduler::kDiskRest - Millis(1);
  scheduler.Expire(now_);
  EXPECT_EQ(Fill(scheduler, 2), 48);
}

TEST_F(SchedulerTest, AGroupWithNoRedundancyLeftWaitsForNoTrial) {
  Scheduler scheduler;
  task_ = TaskOf(8 * kMiB);
  EXPECT_EQ(Fill(scheduler, 0), 48);
}

TEST_F(SchedulerTest, ADiskBehindASlowerLinkHasNoTrial) {
  Scheduler scheduler;
  task_ = TaskOf(8 * kMiB);
  topology_.default_host.link_rate = 12.5e6;
  EXPECT_GT(Fill(scheduler, 2), 20);
}

TEST_F(SchedulerTest, SmallBlocksNeverWait) {
  Scheduler scheduler;
  task_ = TaskOf(64 * kKiB);
  EXPECT_EQ(Fill(scheduler, 2), 100);
}

TEST_F(SchedulerTest, GroupsNearerToLossPassTheOthersAndKeepThemOut) {
  Scheduler scheduler;
  task_ = TaskOf(kGiB);
  ASSERT_EQ(Fill(scheduler, 2), 8);
  EXPECT_TRUE(Ask(scheduler, 1).plan);
  EXPECT_TRUE(Ask(scheduler, 1).plan);
  for (uint64_t ticket = 1; ticket <= 8; ++ticket) scheduler.End(ticket);
  EXPECT_EQ(Fill(scheduler, 2), 0);
  EXPECT_EQ(Fill(scheduler, 1), 6);
  EXPECT_EQ(Fill(scheduler, 0), 8);
}

TEST_F(SchedulerTest, ThoseWhoWaitReturnAtABoundedRate) {
  Scheduler scheduler;
  Fill(scheduler, 2);
  for (int i = 0; i < 2000; ++i) Ask(scheduler, 2);
  EXPECT_GE(Ask(scheduler, 2).wait, seconds(4));
}

TEST_F(SchedulerTest, TheCapBindsBackgroundWorkButNotTheLastCopy) {
  constexpr uint64_t kCap = 32 * kMiB;  // Two seconds for each block.
  Scheduler scheduler(kCap);
  topology_.hosts["t0"].rack = "/far";
  const TimePoint end = now_ + seconds(100);
  int admitted = 0;
  while (now_ < end) {
    const Scheduler::Turn turn = Ask(scheduler, 2, Patience::kForCaps);
    EXPECT_EQ(turn.pace, turn.plan ? kCap : 0);
    admitted += turn.plan ? 1 : 0;
    now_ += turn.wait;
  }
  EXPECT_EQ(admitted, 51);
  now_ = end + seconds(2);
  EXPECT_TRUE(Ask(scheduler, 2, Patience::kForCaps).plan);
  now_ += Millis(1800);
  EXPECT_FALSE(Ask(scheduler, 2, Patience::kForCaps).plan);
  EXPECT_TRUE(Ask(scheduler, 1, Patience::kForCaps).plan);
  EXPECT_FALSE(Ask(scheduler, 1, Patience::kForCaps).plan);

  const Scheduler::Turn urgent = Ask(scheduler, 0, Patience::kForCaps);
  EXPECT_TRUE(urgent.plan);
  EXPECT_EQ(urgent.pace, 0U);
  topology_.hosts.clear();
  const Scheduler::Turn within_the_rack = Ask(scheduler, 2, Patience::kForCaps);
  EXPECT_TRUE(within_the_rack.plan);
  EXPECT_EQ(within_the_rack.pace, 0U);
}

TEST_F(SchedulerTest, SpreadsANodesRepairsEvenlyOverLinksAndDisks) {
  constexpr int kNodes = 18;
  Scheduler scheduler;
  std::mt19937 random(1);
  std::vector<int> nodes(kNodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  task_.max_spares = 1;
  for (int repair = 0; repair < 180; ++repair) {
    std::shuffle(nodes.begin(), nodes.end(), random);
    for (Holder& holder : task_.survivors) holder.node = std::to_string(nodes[holder.index]);
    task_.targets[0].node = std::to_string(nodes[0]);
    ASSERT_TRUE(Ask(scheduler, 2, Patience::kNone).plan);
  }
  std::map<Limit::Kind, std::pair<double, double>> busiest_and_mean;
  for (const auto& [limit, bytes] : scheduler.backlog()) {
    auto& [busiest, mean] = busiest_and_mean[limit.kind];
    busiest = std::max(busiest, static_cast<double>(bytes));
    mean += static_cast<double>(bytes) / kNodes;
  }
  ASSERT_EQ(busiest_and_mean.size(), 3);
  for (const auto& [kind, loads] : busiest_and_mean) {
    EXPECT_LE(loads.first / loads.second, kind == Limit::Kind::kDisk ? 1.15 : 1.08);
  }
}

}  // namespace
}  // namespace stripeline
