// Repairs that lose a source halfway, and go on from there.
#include "helper/testing/test_cluster.h"

namespace stripeline {
namespace {

constexpr uint64_t kBlockBytes = 16 * kCell;
constexpr uint64_t kHalf = kBlockBytes / 2;
constexpr double kHeaders = 1.01;
constexpr int kResumedTarget = 7;

class ResumeTest : public ::testing::Test {
 protected:
  double Traffic(int node, const char* direction) {
    return cluster_.helper(node).metrics().Value("stripeline_network_bytes_total",
                                                 {{"direction", direction}});
  }

  void Begin(const TestGroup& group, const std::string& scheme,
             const std::map<int, int>& targets = {{0, kResumedTarget}}) {
    wire::RepairRequest request = cluster_.Request(group, targets);
    request.set_scheme(scheme);
    request.set_paced(true);
    received_before_ = Traffic(kResumedTarget, "received");
    grant_.set_call(shim_.StartRepair(request));
  }

  void Grant(uint64_t offset) {
    grant_.mutable_grant()->set_offset(offset);
    shim_.Send(grant_);
  }

  double Received() { return Traffic(kResumedTarget, "received") - received_before_; }

  // Lets the repair run until the target has `offset` bytes.
  void RunTo(uint64_t offset) {
    Grant(offset);
    ASSERT_TRUE(Eventually([&] { return Received() >= offset; }));
  }

  void Kill(int node) {
    const double failures = cluster_.Metric("stripeline_attempt_failures_total");
    cluster_.Stop(node);
    ASSERT_TRUE(Eventually(
        [&] { return cluster_.Metric("stripeline_attempt_failures_total") > failures; }));
  }

  wire::RepairResult Finish() {
    Grant(JobControl::kNoLimit);
    return shim_.AwaitResult(grant_.call());
  }

  double ResumedBytes() { return cluster_.Metric("stripeline_resumed_bytes_total"); }

  void SpoilFirstByte(int index) {
    Bytes bytes = group_.blocks[index];
    bytes[0] ^= 1;
    cluster_.Put(index, group_.group.Block(index), bytes);
  }

  TestCluster cluster_{9};
  const TestGroup group_ = cluster_.AddGroup("rs-3-4", kCell, 3 * kBlockBytes);
  TestShim shim_{cluster_.SocketPath(kResumedTarget)};
  wire::ShimMessage grant_;
  double received_before_ = 0;
};

TEST_F(ResumeTest, ThePrefixIsNotSentAgainWhenASourceDies) {
  for (const char* scheme : {"chain", "cyclic", "scatter", "split", "auto"}) {
    SCOPED_TRACE(scheme);
    const double resumed_before = ResumedBytes();
    const TestGroup group = cluster_.AddGroup("rs-3-4", kCell, 3 * kBlockBytes);
    Begin(group, scheme);
    RunTo(kHalf);
    Kill(2);
    const wire::RepairResult result = Finish();
    EXPECT_EQ(result.attempts(), 2) << result.detail();
    EXPECT_EQ(result.spares_size(), 2);
    EXPECT_TRUE(cluster_.Holds(kResumedTarget, group, 0));
    EXPECT_EQ(ResumedBytes() - resumed_before, kHalf);
    EXPECT_LT(Received(), kHeaders * kBlockBytes);
    cluster_.Start(2);
  }
  EXPECT_EQ(cluster_.Metric("stripeline_disk_bytes_total", {{"direction", "written"}}),
            5 * kBlockBytes);
}

TEST_F(ResumeTest, TargetsOfUnequalLengthsResumeTwiceAtOddOffsets) {
  const TestGroup group = cluster_.AddGroup("rs-3-4", kBlockBytes, 2 * kBlockBytes + 300'001);
  Begin(group, "chain", {{0, kResumedTarget}, {2, 8}});
  RunTo(200'000);
  ASSERT_TRUE(Eventually([&] { return Traffic(8, "received") >= 200'000; }));
  Kill(1);
  // The bytes since the last multiple of 64 KiB come twice.
  Grant(700'000);
  ASSERT_TRUE(
      Eventually([&] { return Received() >= 700'000 && Traffic(8, "received") >= 303'393; }));
  Kill(4);
  EXPECT_EQ(Finish().attempts(), 3);
  EXPECT_TRUE(cluster_.Holds(kResumedTarget, group, 0));
  EXPECT_TRUE(cluster_.Holds(8, group, 2));
  EXPECT_EQ(ResumedBytes(), 3 * kCell + 10 * kCell);
  EXPECT_EQ(cluster_.Metric("stripeline_result_mismatches_total"), 0);
}

TEST_F(ResumeTest, APrefixThatTheDeadSourceSpoiltIsDiscarded) {
  ASSERT_TRUE(IsOk(cluster_.helper(2).faults().Arm("flip_bit")));
  Begin(group_, "chain");
  RunTo(kHalf);
  EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total"), 1);
  Kill(2);
  const wire::RepairResult result = Finish();
  EXPECT_EQ(ResumedBytes(), kHalf);
  EXPECT_EQ(result.result_mismatches(), 1);
  EXPECT_EQ(result.attempts(), 3);
  EXPECT_TRUE(cluster_.Holds(kResumedTarget, group_, 0));
}

TEST_F(ResumeTest, APrefixFromAWrongBlockIsDiscardedEvenWithNoSpareLeft) {
  SpoilFirstByte(2);
  for (const int node : {5, 6}) cluster_.Stop(node);
  Begin(group_, "chain");
  RunTo(kHalf);
  Kill(2);
  const wire::RepairResult result = Finish();
  EXPECT_EQ(ResumedBytes(), kHalf);
  EXPECT_EQ(result.result_mismatches(), 1);
  EXPECT_EQ(result.spares_size(), 0);
  EXPECT_TRUE(cluster_.Holds(kResumedTarget, group_, 0));
}

TEST_F(ResumeTest, SparesNameASourceThatIsWrongOnlyInThePrefix) {
  SpoilFirstByte(1);
  Begin(group_, "chain");
  RunTo(kHalf);
  Kill(2);
  const wire::RepairResult result = Finish();
  EXPECT_EQ(ResumedBytes(), kHalf);
  EXPECT_THAT(result.sources(), ::testing::ElementsAre(3, 4, 5));
  EXPECT_THAT(cluster_.helper(kResumedTarget).ledger().Find(group_.group.Name())->wrong(),
              ::testing::ElementsAre(1));
  EXPECT_TRUE(cluster_.Holds(kResumedTarget, group_, 0));
}

TEST_F(ResumeTest, ATargetThatLosesItsPrefixStartsOver) {
  ASSERT_TRUE(IsOk(cluster_.helper(kResumedTarget).faults().Arm("fail_write")));
  Begin(group_, "chain");
  RunTo(kHalf);
  Kill(2);
  EXPECT_EQ(Finish().attempts(), 3);
  EXPECT_EQ(ResumedBytes(), kHalf);
  EXPECT_EQ(cluster_.Metric("stripeline_faults_fired_total"), 1);
  EXPECT_TRUE(cluster_.Holds(kResumedTarget, group_, 0));
}

TEST_F(ResumeTest, ARepairThatCannotGoOnLeavesNothingKept) {
  for (const int node : {4, 5, 6}) cluster_.Stop(node);
  Begin(group_, "chain");
  RunTo(kHalf);
  Kill(2);
  EXPECT_EQ(Finish().reason(), "too_few_sources");
  EXPECT_GE(ResumedBytes(), kHalf);
  EXPECT_TRUE(cluster_.Lacks(kResumedTarget, group_, 0));
}

}  // namespace
}  // namespace stripeline
