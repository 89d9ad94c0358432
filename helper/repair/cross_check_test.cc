// Repairs in which bytes are wrong although every checksum is right.
#include "helper/testing/test_cluster.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Outcome = wire::RepairResult;

constexpr int kCheckedTarget = 9;

class CrossCheckTest : public ::testing::Test {
 protected:
  void Zero(const TestGroup& group, int index) {
    cluster_.Put(index, group.group.Block(index), Bytes(group.blocks[index].size()));
  }

  wire::RepairResult Repair(const TestGroup& group, int lost) {
    wire::RepairRequest request = cluster_.Request(group, {{lost, kCheckedTarget}});
    request.set_scheme(scheme_);
    return cluster_.Repair(request);
  }

  void Restart(int node) {
    cluster_.Stop(node);
    cluster_.Start(node);
  }

  std::string scheme_ = "auto";
  int max_spares_ = 255;
  TestCluster cluster_{11, [this](HelperSettings& each) { each.repair.max_spares = max_spares_; }};
  const TestGroup group_ = cluster_.AddGroup("rs-6-3", kCell, 18 * kCell);
};

TEST_F(CrossCheckTest, Hdfs15759ASpoiltPartialSumIsDiscardedAndTheRetryIsExact) {
  scheme_ = "chain";  // Its streams are long enough to swap slices in.
  int fired = 0;
  for (const char* fault : {"flip_bit", "swap_slices"}) {
    const TestGroup group = cluster_.AddGroup("rs-6-3", kCell, 18 * kCell, ++fired);
    ASSERT_TRUE(IsOk(cluster_.helper(3).faults().Arm(fault)));
    const wire::RepairResult result = Repair(group, 0);
    EXPECT_EQ(result.result_mismatches(), 1) << fault;
    EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group, 0));
    EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total", {{"fault", fault}}), 1);
    EXPECT_EQ(cluster_.Metric("stripeline_result_mismatches_total"), fired);
  }
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 0);
}

TEST_F(CrossCheckTest, AHelperThatAlwaysSpoilsIsLeftOutInTheEnd) {
  ASSERT_TRUE(IsOk(cluster_.helper(2).faults().Arm("flip_bit:100")));
  EXPECT_GE(Repair(group_, 0).result_mismatches(), 1);
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
}

TEST_F(CrossCheckTest, ResultsThatNeverMatchGoToStockOnlyIfTheSourcesAreSound) {
  scheme_ = "chain";
  // Any six sources include one of these.
  for (const int node : {1, 4, 7}) {
    ASSERT_TRUE(IsOk(cluster_.helper(node).faults().Arm("swap_slices:100")));
  }
  const wire::RepairResult sound = Repair(group_, 0);
  EXPECT_EQ(sound.outcome(), Outcome::OUTCOME_FAILED);
  EXPECT_EQ(sound.reason(), "result_mismatch");

  const TestGroup no_spare = cluster_.AddGroup("xor-2-1", kCell, 4 * kCell);
  EXPECT_EQ(Repair(no_spare, 0).outcome(), Outcome::OUTCOME_WITHHELD);
  EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, group_, 0));
  EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, no_spare, 0));
}

TEST_F(CrossCheckTest, Hdfs14768AZeroedParityIsNamedAndLeftOut) {
  Zero(group_, 6);
  const wire::RepairResult result = Repair(group_, 0);
  EXPECT_THAT(result.sources(), ElementsAre(1, 2, 3, 4, 5, 7));
  EXPECT_THAT(result.spares(), ElementsAre(8));
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
  EXPECT_EQ(cluster_.Metric("stripeline_source_disagreements_total"), 1);
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 1);

  // With no spare left, only the record keeps block 6 out.
  const wire::RepairResult later =
      cluster_.Repair(cluster_.Request(group_, {{1, kCheckedTarget}, {2, 10}}));
  EXPECT_THAT(later.sources(), ElementsAre(0, 3, 4, 5, 7, 8));
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 1));
}

TEST_F(CrossCheckTest, AWrongSpareRaisesTheAlarmButCostsNoRetry) {
  cluster_.Put(8, group_.group.Block(8), RandomBytes(3 * kCell, 99));
  const wire::RepairResult result = Repair(group_, 0);
  EXPECT_EQ(result.attempts(), 1);
  EXPECT_THAT(result.spares(), ElementsAre(7));
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 1);
}

TEST_F(CrossCheckTest, OneSpareIsWidenedToAllWhenItDisagrees) {
  max_spares_ = 1;
  Restart(kCheckedTarget);
  cluster_.Put(2, group_.group.Block(2), RandomBytes(3 * kCell, 99));
  EXPECT_EQ(Repair(group_, 0).attempts(), 3);
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
}

TEST_F(CrossCheckTest, AConflictIsWithheldAndRememberedAcrossARestart) {
  cluster_.Put(2, group_.group.Block(2), RandomBytes(3 * kCell, 99));
  cluster_.Stop(8);
  const wire::RepairResult first = Repair(group_, 0);
  EXPECT_EQ(first.outcome(), Outcome::OUTCOME_WITHHELD);
  EXPECT_THAT(first.detail(), HasSubstr("disagree"));

  // Six blocks alone would pass, for want of an equation.
  Restart(kCheckedTarget);
  cluster_.Stop(7);
  EXPECT_EQ(Repair(group_, 0).outcome(), Outcome::OUTCOME_WITHHELD);
  // Nor may any other failure hand the group to stock.
  cluster_.Stop(6);
  EXPECT_EQ(Repair(group_, 0).reason(), "held");
  EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, group_, 0));

  for (const int node : {6, 7, 8}) cluster_.Start(node);
  EXPECT_EQ(Repair(group_, 0).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
}

TEST_F(CrossCheckTest, Hdfs15186ADissentersAbsenceSettlesNothing) {
  // Stock once rebuilt block 0 from a zeroed block 6, so only blocks 7 and 8 know the truth.
  const Code& code = group_.group.stripe.code();
  Bytes spread = group_.blocks[0];
  reference::AddTo(spread, group_.blocks[6], GfInverse(code.row(6)[0]));
  cluster_.Put(0, group_.group.Block(0), spread);
  Zero(group_, 6);
  EXPECT_EQ(Repair(group_, 8).outcome(), Outcome::OUTCOME_WITHHELD);

  cluster_.Stop(7);
  const wire::RepairResult result = Repair(group_, 8);
  EXPECT_EQ(result.outcome(), Outcome::OUTCOME_WITHHELD);
  EXPECT_THAT(result.detail(), HasSubstr("7 cannot be asked again"));
  EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, group_, 8));
}

TEST_F(CrossCheckTest, AHoldThatComesDuringAnAttemptRulesOutItsSources) {
  max_spares_ = 0;
  Restart(kCheckedTarget);
  Zero(group_, 6);
  wire::RepairRequest request = cluster_.Request(group_, {{0, kCheckedTarget}});
  request.set_paced(true);
  TestShim shim(cluster_.SocketPath(kCheckedTarget));
  wire::ShimMessage grant;
  grant.set_call(shim.StartRepair(request));
  ASSERT_TRUE(Eventually([&] { return cluster_.HasStagedFiles(kCheckedTarget); }));

  GroupHold(cluster_.helper(kCheckedTarget).ledger(), group_.group.Name())
      .NameWrong("found elsewhere", {1, 2, 3, 4, 5, 7}, {0, 6});
  grant.mutable_grant()->set_offset(kMiB);
  shim.Send(grant);
  EXPECT_EQ(shim.AwaitResult(grant.call()).attempts(), 2);
  EXPECT_TRUE(cluster_.Holds(kCheckedTarget, group_, 0));
  const wire::HeldGroup record =
      *cluster_.helper(kCheckedTarget).ledger().Find(group_.group.Name());
  EXPECT_THAT(record.trusted(), ElementsAre(0, 1, 2, 3, 4, 5, 7));
  EXPECT_THAT(record.wrong(), ElementsAre(6));
}

TEST_F(CrossCheckTest, TwoZeroedParitiesNeverOutvoteAOneCellFile) {
  for (const auto& [lost, good] : {std::pair(0, 8), {0, 6}, {8, 0}, {6, 0}}) {
    SCOPED_TRACE(fmt::format("lost {}, good {}", lost, good));
    const TestGroup group = cluster_.AddGroup("rs-6-3", kCell, kCell);
    for (const int index : {6, 7, 8}) {
      if (index != lost && index != good) Zero(group, index);
    }
    EXPECT_EQ(Repair(group, lost).outcome(), Outcome::OUTCOME_WITHHELD);
    EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, group, lost));
  }
}

TEST_F(CrossCheckTest, ZerosAreNotBelievedWhileASurvivorIsUnheard) {
  const TestGroup group = cluster_.AddGroup("rs-6-3", kCell, kCell);
  Zero(group, 6);
  Zero(group, 7);
  wire::RepairRequest without_8 = cluster_.Request(group, {{0, kCheckedTarget}});
  without_8.mutable_task()->mutable_survivors()->RemoveLast();
  wire::RepairRequest busy = without_8;
  busy.mutable_task()->add_busy(8);
  EXPECT_EQ(cluster_.Repair(busy).reason(), "unconfirmed_zeros");
  // Its node is then declared dead, with the only true block still on its disk.
  EXPECT_EQ(cluster_.Repair(without_8).outcome(), Outcome::OUTCOME_WITHHELD);

  max_spares_ = 0;
  Restart(kCheckedTarget);
  EXPECT_EQ(Repair(group, 0).reason(), "cross_check");
  EXPECT_TRUE(cluster_.Lacks(kCheckedTarget, group, 0));
}

TEST_F(CrossCheckTest, ADoubtAboutZerosEndsOnceEveryoneConfirmsThem) {
  const TestGroup zeros = cluster_.AddGroup("rs-6-3", kCell, kCell, /*seed=*/0);
  cluster_.Stop(8);
  EXPECT_EQ(Repair(zeros, 0).reason(), "unconfirmed_zeros");
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 1);
  // A data block of zeros is evidence, so a longer file does not wait.
  const TestGroup longer = cluster_.AddGroup("rs-6-3", kCell, 2 * kCell, /*seed=*/0);
  EXPECT_EQ(Repair(longer, 0).outcome(), Outcome::OUTCOME_REBUILT);

  cluster_.Start(8);
  EXPECT_EQ(Repair(zeros, 0).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 0);
}

TEST_F(CrossCheckTest, AFileOfZerosRaisesNoAlarm) {
  max_spares_ = 1;
  Restart(kCheckedTarget);
  for (const uint64_t bytes : {kCell, 18 * kCell}) {
    const TestGroup zeros = cluster_.AddGroup("rs-6-3", kCell, bytes, /*seed=*/0);
    EXPECT_EQ(Repair(zeros, 0).outcome(), Outcome::OUTCOME_REBUILT);
    EXPECT_TRUE(cluster_.Holds(kCheckedTarget, zeros, 0));
  }
  EXPECT_EQ(cluster_.Metric("stripeline_held_groups"), 0);
}

}  // namespace
}  // namespace stripeline
