// Repairs through the local socket, when nothing is wrong with the survivors' bytes.
#include "helper/testing/test_cluster.h"

namespace stripeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Outcome = wire::RepairResult;

TEST(RepairTest, EverySchemeRebuildsAnyLossAndReadsEachBlockOnce) {
  TestCluster cluster(12);
  std::mt19937_64 random(7);
  for (const std::string& scheme : RepairSchemes()) {
    for (const char* code_name : {"rs-6-3", "rs-legacy-6-3", "rs-3-2", "xor-2-1"}) {
      const Code code = *Code::Parse(code_name);
      const uint64_t stripe_bytes = code.data_units() * kCell;
      for (const uint64_t bytes :
           {uint64_t{1}, kCell + 1, stripe_bytes - 1, 3 * stripe_bytes + 1}) {
        SCOPED_TRACE(fmt::format("{} {} {}", scheme, code_name, bytes));
        const TestGroup group = cluster.AddGroup(code_name, kCell, bytes, 1 + random() % 1000);
        const Stripe& stripe = group.group.stripe;
        std::map<int, int> targets;
        uint64_t longest = 0;
        for (const size_t losses = 1 + random() % code.parity_units(); targets.size() < losses;) {
          const int index = static_cast<int>(random() % code.units());
          if (!stripe.Stores(index)) continue;
          targets.emplace(index, 9 + targets.size());
          longest = std::max(longest, stripe.BlockBytes(index));
        }
        const Metrics::Labels read = {{"direction", "read"}};
        double expected_read = cluster.Metric("stripeline_disk_bytes_total", read);
        for (int index = 0; index < code.units(); ++index) {
          if (!targets.contains(index))
            expected_read += std::min(longest, stripe.BlockBytes(index));
        }
        wire::RepairRequest request = cluster.Request(group, targets);
        request.set_scheme(scheme);

        const wire::RepairResult result = cluster.Repair(request);
        ASSERT_EQ(result.outcome(), Outcome::OUTCOME_REBUILT) << result.detail();
        EXPECT_EQ(result.attempts(), 1);
        EXPECT_EQ(result.scheme() == scheme, scheme != "auto");
        EXPECT_EQ(result.spares_size(), code.parity_units() - targets.size());
        for (const auto& [index, node] : targets) EXPECT_TRUE(cluster.Holds(node, group, index));
        EXPECT_EQ(cluster.Metric("stripeline_disk_bytes_total", read), expected_read);
      }
    }
  }
}

TEST(RepairTest, SplitPlansGoOnWhenTheirBuffersFill) {
  // One slow target holds back every stream of the plan.
  TestCluster cluster(9, [](HelperSettings& settings) {
    if (settings.name == "n6" || settings.name == "n8")
      settings.bandwidth_bytes_per_second = 20 * kMiB;
  });
  const TestGroup group = cluster.AddGroup("rs-3-2", kMiB, 23 * kMiB + 3);
  for (const auto& [scheme, node] : {std::pair("scatter", 5), {"cyclic", 7}}) {
    wire::RepairRequest request = cluster.Request(group, {{2, node}, {3, node + 1}});
    request.set_scheme(scheme);
    EXPECT_EQ(cluster.Repair(request).attempts(), 1) << scheme;
    EXPECT_TRUE(cluster.Holds(node, group, 2));
    EXPECT_TRUE(cluster.Holds(node + 1, group, 3));
  }
}

TEST(RepairTest, TakesTheSourcesChecksumLayoutAcrossSeveralPieces) {
  TestCluster cluster(4);
  const TestGroup group = cluster.AddGroup("xor-2-1", kMiB, 11 * kMiB + 5);
  for (int index = 0; index < 3; ++index) {
    cluster.Put(index, group.group.Block(index), group.blocks[index],
                {ChecksumLayout::Type::kCrc32, 1000});
  }
  ASSERT_EQ(cluster.Repair(cluster.Request(group, {{1, 3}})).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster.Holds(3, group, 1));
  const auto meta = [&](int node) {
    return *ReadWholeFile(cluster.BlockPath(node, group.group.Block(1)) + ".meta", kMiB);
  };
  EXPECT_TRUE(meta(3) == meta(1));
  EXPECT_EQ(cluster.Metric("stripeline_repairs_without_spare_total"), 1);
}

TEST(RepairTest, OneNodeMayHoldSourcesASpareAndTheTarget) {
  TestCluster cluster(5, [](HelperSettings& settings) { settings.slots = 1; });
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 10 * kCell);
  wire::RepairRequest request = cluster.Request(group, {{0, 1}});
  for (const int index : {2, 4}) {
    cluster.Put(1, group.group.Block(index), group.blocks[index]);
    *request.mutable_task()->mutable_survivors(index - 1)->mutable_node() = cluster.Node(1);
  }
  request.set_scheme("chain");  // It takes the survivors in order, which leaves block 4 spare.
  const wire::RepairResult result = cluster.Repair(request);
  EXPECT_THAT(result.spares(), ElementsAre(4)) << result.detail();
  EXPECT_TRUE(cluster.Holds(1, group, 0));
}

TEST(RepairTest, Hdfs16479TooFewSourcesMoveNoData) {
  TestCluster cluster(10);
  const TestGroup group = cluster.AddGroup("rs-6-3", kCell, 6 * kCell);
  wire::RepairRequest request = cluster.Request(group, {{0, 9}});
  request.mutable_task()->mutable_survivors()->DeleteSubrange(6, 2);
  wire::RepairRequest five = request;
  five.mutable_task()->mutable_survivors()->RemoveLast();

  EXPECT_EQ(cluster.Repair(five).reason(), "too_few_sources");
  EXPECT_EQ(cluster.Metric("stripeline_network_bytes_total"), 0);
  EXPECT_EQ(cluster.Metric("stripeline_repairs_total", {{"reason", "too_few_sources"}}), 1);
  EXPECT_EQ(cluster.Repair(request).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster.Holds(9, group, 0));
}

TEST(RepairTest, BadRequestsFailByThemselves) {
  TestCluster cluster(6);
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 3 * kCell);
  const wire::RepairRequest good = cluster.Request(group, {{0, 5}});
  const auto detail_of = [&](const std::function<void(wire::RepairRequest&)>& spoil) {
    wire::RepairRequest request = good;
    spoil(request);
    const wire::RepairResult result = cluster.Repair(request);
    EXPECT_EQ(result.outcome(), Outcome::OUTCOME_FAILED);
    return result.detail();
  };
  const auto group_of = [](auto& request) { return request.mutable_task()->mutable_group(); };
  EXPECT_THAT(detail_of([&](auto& bad) { group_of(bad)->set_code("rs-0-1"); }),
              HasSubstr("rs-0-1"));
  EXPECT_THAT(detail_of([&](auto& bad) { group_of(bad)->set_pool("../x"); }), HasSubstr("pool"));
  EXPECT_THAT(detail_of([&](auto& bad) { group_of(bad)->set_store("s3"); }), HasSubstr("'s3'"));
  EXPECT_THAT(detail_of([&](auto& bad) { group_of(bad)->set_id(4096); }),
              HasSubstr("No such file"));
  EXPECT_THAT(detail_of([](auto& bad) { bad.set_scheme("magic"); }), HasSubstr("magic"));
  EXPECT_THAT(detail_of([](auto& bad) { bad.mutable_task()->set_resume_offset(512); }),
              HasSubstr("resume_offset"));
  EXPECT_TRUE(cluster.Lacks(5, group, 0));
  EXPECT_EQ(cluster.Repair(good).outcome(), Outcome::OUTCOME_REBUILT);
}

TEST(RepairTest, ATargetThatHasItsBlockIsLeftAlone) {
  TestCluster cluster(7);
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 3 * kCell);
  cluster.Put(5, group.group.Block(0), group.blocks[0]);
  const wire::RepairResult result = cluster.Repair(cluster.Request(group, {{0, 5}, {3, 6}}));
  EXPECT_THAT(result.rebuilt(), ElementsAre(3)) << result.detail();
  EXPECT_TRUE(cluster.Holds(6, group, 3));
}

// A repair that stands still halfway, since it is granted no more.
class PausedRepairTest : public ::testing::Test {
 protected:
  void SetUp() override {
    request_.set_paced(true);
    call_ = shim_->StartRepair(request_);
    Grant(kBlockBytes / 2);
    ASSERT_TRUE(Eventually([&] { return SentBytes() >= 1.5 * kBlockBytes; }));
    ASSERT_TRUE(cluster_.HasStagedFiles(5));
  }

  double SentBytes() {
    return cluster_.Metric("stripeline_network_bytes_total", {{"direction", "sent"}});
  }

  void Grant(uint64_t offset) {
    wire::ShimMessage message;
    message.set_call(call_);
    message.mutable_grant()->set_offset(offset);
    shim_->Send(message);
  }

  static constexpr uint64_t kBlockBytes = 8 * kCell;
  TestCluster cluster_{6};
  const TestGroup group_ = cluster_.AddGroup("rs-3-2", kCell, 3 * kBlockBytes);
  wire::RepairRequest request_ = cluster_.Request(group_, {{0, 5}});
  std::optional<TestShim> shim_{std::in_place, cluster_.SocketPath(5)};
  uint64_t call_ = 0;
};

TEST_F(PausedRepairTest, GoesNoFurtherThanItsGrant) {
  EXPECT_LT(SentBytes(), 1.5 * kBlockBytes + 4 * kKiB);
  Grant(kBlockBytes);
  EXPECT_EQ(shim_->AwaitResult(call_).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster_.Holds(5, group_, 0));
}

TEST_F(PausedRepairTest, Hdfs17690OneTaskSentThreeTimesInstallsOneBlock) {
  EXPECT_EQ(cluster_.Repair(request_).reason(), "duplicate");
  Grant(kBlockBytes);
  EXPECT_EQ(shim_->AwaitResult(call_).outcome(), Outcome::OUTCOME_REBUILT);
  const wire::RepairResult third = cluster_.Repair(request_);
  EXPECT_EQ(third.outcome(), Outcome::OUTCOME_DUPLICATE);
  EXPECT_EQ(third.reason(), "already_present");
  EXPECT_EQ(cluster_.Metric("stripeline_repairs_total"), 1);
}

TEST_F(PausedRepairTest, CancellingLeavesNothingStaged) {
  wire::ShimMessage message;
  message.set_call(call_);
  message.mutable_cancel();
  shim_->Send(message);
  EXPECT_EQ(shim_->AwaitResult(call_).reason(), "cancelled");
  EXPECT_TRUE(cluster_.Lacks(5, group_, 0));
}

TEST_F(PausedRepairTest, AShimThatHangsUpTakesItsRepairWithIt) {
  shim_.reset();
  EXPECT_TRUE(cluster_.Lacks(5, group_, 0));
  EXPECT_TRUE(Eventually([&] { return cluster_.Metric("stripeline_slots_in_use") == 0; }));
}

TEST_F(PausedRepairTest, ASourceThatStopsIsReplaced) {
  cluster_.Stop(2);
  Grant(kBlockBytes);
  const wire::RepairResult result = shim_->AwaitResult(call_);
  EXPECT_THAT(result.sources(), ElementsAre(1, 3, 4)) << result.detail();
  EXPECT_EQ(result.attempts(), 2);
  EXPECT_TRUE(cluster_.Holds(5, group_, 0));
}

TEST_F(PausedRepairTest, Hdds15791StagingThatExpiredIsNeverSealed) {
  for (const auto& entry : std::filesystem::directory_iterator(cluster_.StagingFolder(5))) {
    std::filesystem::remove(entry);
  }
  Grant(kBlockBytes);
  EXPECT_EQ(shim_->AwaitResult(call_).outcome(), Outcome::OUTCOME_FAILED);
  EXPECT_TRUE(cluster_.Lacks(5, group_, 0));
  request_.set_paced(false);
  EXPECT_EQ(cluster_.Repair(request_).outcome(), Outcome::OUTCOME_REBUILT);
  EXPECT_TRUE(cluster_.Holds(5, group_, 0));
}

TEST(RepairTest, ADeadlineEndsARepairThatCannotFinish) {
  TestCluster cluster(6);
  const TestGroup group = cluster.AddGroup("rs-3-2", kCell, 3 * kCell);
  wire::RepairRequest request = cluster.Request(group, {{0, 5}});
  request.set_paced(true);
  request.set_deadline_ms(300);
  EXPECT_EQ(cluster.Repair(request).reason(), "timed_out");
  EXPECT_TRUE(cluster.Lacks(5, group, 0));
}

TEST(RepairTest, CrossingRepairsShareOneSlotANode) {
  TestCluster cluster(8, [](HelperSettings& settings) { settings.slots = 1; });
  std::vector<std::unique_ptr<TestShim>> shims;
  shims.reserve(8);
  for (int node = 0; node < 8; ++node) {
    shims.push_back(std::make_unique<TestShim>(cluster.SocketPath(node)));
  }
  std::mt19937_64 random(3);
  std::vector<TestGroup> groups;
  std::vector<wire::RepairRequest> requests;
  for (int i = 0; i < 48; ++i) {
    groups.push_back(cluster.AddGroup("rs-3-2", 4 * kKiB, 100'000, i + 1));
    const int lost = (i % 8 + 1) % 5;
    requests.push_back(cluster.Request(groups.back(), {{lost, i % 8}}));
    auto& survivors = *requests.back().mutable_task()->mutable_survivors();
    std::shuffle(survivors.begin(), survivors.end(), random);
  }
  std::vector<uint64_t> calls(48);
  for (int i = 0; i < 48; ++i) calls[i] = shims[i % 8]->StartRepair(requests[i]);
  for (int i = 0; i < 48; ++i) {
    EXPECT_EQ(shims[i % 8]->AwaitResult(calls[i]).attempts(), 1);
    EXPECT_TRUE(cluster.Holds(i % 8, groups[i], (i % 8 + 1) % 5));
  }
  EXPECT_EQ(cluster.Metric("stripeline_slots_peak"), 8);
}

TEST(RepairTest, Hdfs16519EightRepairsShareANodesCap) {
  constexpr uint64_t kCap = 20'000'000;
  TestCluster cluster(4, [](HelperSettings& settings) {
    if (settings.name == "n1") settings.bandwidth_bytes_per_second = kCap;
  });
  std::vector<TestGroup> groups;
  groups.reserve(8);
  for (int i = 0; i < 8; ++i) groups.push_back(cluster.AddGroup("xor-2-1", kCell, 2 * kMiB, i + 1));
  TestShim shim(cluster.SocketPath(3));
  const TimePoint start = Clock::now();
  std::vector<uint64_t> calls(8);
  for (int i = 0; i < 8; ++i) calls[i] = shim.StartRepair(cluster.Request(groups[i], {{0, 3}}));
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(shim.AwaitResult(calls[i]).outcome(), Outcome::OUTCOME_REBUILT);
  }
  // A slow machine can only lower the rate. The cap allows one burst of 10 ms.
  EXPECT_LE(8.0 * kMiB / (SecondsSince(start) + 0.01), kCap);
  for (const TestGroup& group : groups) EXPECT_TRUE(cluster.Holds(3, group, 0));
}

}  // namespace
}  // namespace stripeline
