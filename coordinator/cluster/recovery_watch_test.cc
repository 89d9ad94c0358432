#include "coordinator/cluster/recovery_watch.h"

#include "base/testing/support.h"
#include "coordinator/testing/messages.h"

namespace stripeline::coordinator {
namespace {

using std::chrono::seconds;
using ::testing::HasSubstr;
using Query = wire::NameNodeQuery;

constexpr Millis kHelperTimeout = std::chrono::hours(1);

class RecoveryWatchTest : public ::testing::Test {
 protected:
  // Returns the query for the helper, whose id is 0 if there is none.
  Query Beat(const std::string& name, const wire::NameNodeReport& report = {}) {
    wire::HeartbeatRequest heartbeat = MakeHeartbeat(name);
    heartbeat.mutable_helper()->set_rack("/setting");
    heartbeat.mutable_helper()->set_datanode_address("Host-" + name + ":9866");
    *heartbeat.mutable_namenode() = report;
    wire::HeartbeatReply reply = *cluster_.Heartbeat(heartbeat);
    watch_.Hear(heartbeat, reply, now_);
    return reply.query();
  }

  void TellRacks(const std::string& name, const std::map<std::string, std::string>& racks) {
    const Query query = Beat(name);
    ASSERT_EQ(query.subject(), Query::SUBJECT_RACKS);
    wire::NameNodeReport report;
    report.set_answers(query.id());
    report.mutable_racks()->insert(racks.begin(), racks.end());
    Beat(name, report);
  }

  // Two seconds on, helper "a" is asked for the backlog and answers.
  wire::Recovery Count(uint64_t waiting, uint64_t ordered, const std::string& failure = "") {
    Watch();
    now_ += seconds(2);
    wire::NameNodeReport report;
    report.set_answers(Beat("a").id());
    EXPECT_NE(report.answers(), 0);
    report.set_failure(failure);
    report.mutable_backlog()->set_waiting(waiting);
    report.mutable_backlog()->set_ordered(ordered);
    Beat("a", report);
    return Watch();
  }

  wire::Recovery Watch() {
    wire::StatusRequest request;
    request.set_with_recovery(true);
    wire::StatusReply reply = cluster_.Describe();
    watch_.Describe(request, reply, now_);
    return reply.recovery();
  }

  static std::string RackOf(const Cluster& cluster, const std::string& name) {
    return cluster.Locate({name}).at(name).rack;
  }

  Cluster cluster_{kHelperTimeout};
  RecoveryWatch watch_{cluster_};
  TimePoint now_ = Clock::now();
};

TEST_F(RecoveryWatchTest, HadoopsRacksOutrankSettingsAndOutlastARestart) {
  TellRacks("a", {{"host-a:9866", "/r1"}});
  now_ += seconds(1);
  TellRacks("b", {{"host-a:9866", "/r1"}, {"host-b:9866", "/default-rack"}});
  EXPECT_EQ(Beat("a").id(), 0);
  EXPECT_EQ(Beat("b").id(), 0);
  EXPECT_EQ(RackOf(cluster_, "a"), "/r1");
  EXPECT_EQ(RackOf(cluster_, "b"), "/setting");

  Cluster restarted(kHelperTimeout);
  restarted.Restore(cluster_.TakeChanges(/*whole=*/true));
  ASSERT_TRUE(restarted.Heartbeat(MakeHeartbeat("a")).ok());
  EXPECT_EQ(RackOf(restarted, "a"), "/r1");

  now_ += std::chrono::minutes(10);
  TellRacks("b", {{"host-a:9866", "/r2"}});
  EXPECT_EQ(RackOf(cluster_, "a"), "/r2");
}

TEST_F(RecoveryWatchTest, AnUnlistedDataNodeIsAskedAboutEverMoreRarely) {
  int queries = 0;
  for (int second = 0; second < 600; ++second, now_ += seconds(1)) {
    wire::NameNodeReport empty;
    empty.set_answers(Beat("a").id());
    if (empty.answers() == 0) continue;
    ++queries;
    Beat("a", empty);
  }
  EXPECT_GE(queries, 10);
  EXPECT_LE(queries, 16);
}

TEST_F(RecoveryWatchTest, FollowsARecoveryOnlyWhileWatched) {
  EXPECT_THAT(Watch().detail(), HasSubstr("no live helper has a DataNode"));
  TellRacks("a", {{"host-a:9866", "/r1"}});
  now_ += seconds(20);
  EXPECT_EQ(Beat("a").id(), 0);
  EXPECT_TRUE(Watch().asking());

  EXPECT_EQ(Count(0, 0).peak(), 0);
  EXPECT_EQ(Count(90, 10).blocks_per_second(), 0);
  EXPECT_EQ(Count(0, 80).blocks_per_second(), 10);
  const wire::Recovery second_loss = Count(100, 50);
  EXPECT_EQ(second_loss.peak(), 150);
  EXPECT_EQ(second_loss.blocks_per_second(), 5);
  EXPECT_EQ(Count(0, 0).peak(), 150);
  EXPECT_EQ(Count(7, 0).peak(), 7);

  const wire::Recovery failed = Count(0, 0, "it is down");
  EXPECT_EQ(failed.state(), wire::Recovery::STATE_STALE);
  EXPECT_EQ(failed.detail(), "it is down");
  EXPECT_EQ(failed.backlog().waiting(), 7);

  now_ += seconds(6);
  EXPECT_EQ(Beat("a").id(), 0);
  EXPECT_EQ(Watch().state(), wire::Recovery::STATE_UNKNOWN);
}

TEST_F(RecoveryWatchTest, AsksOneHelperAtATimeAndPassesOverASilentOne) {
  TellRacks("a", {{"host-a:9866", "/r1"}});
  now_ += seconds(1);
  TellRacks("b", {{"host-b:9866", "/r1"}});
  Watch();
  EXPECT_NE(Beat("a").id(), 0);
  for (int second = 0; second < 15; ++second, now_ += seconds(1)) {
    Watch();
    EXPECT_EQ(Beat("b").id(), 0);
  }
  EXPECT_THAT(Watch().detail(), HasSubstr("helper a did not answer"));
  now_ += seconds(1);
  EXPECT_EQ(Beat("a").id(), 0);
  EXPECT_NE(Beat("b").id(), 0);
}

}  // namespace
}  // namespace stripeline::coordinator
