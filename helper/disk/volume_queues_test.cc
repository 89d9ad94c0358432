#include "helper/disk/volume_queues.h"

#include "helper/testing/slow_volume.h"
#include "helper/testing/test_cluster.h"

namespace stripeline {
namespace {

constexpr Millis kForever = std::chrono::minutes(5);

class VolumeQueuesTest : public ::testing::Test {
 protected:
  void TearDown() override { Release(); }

  // Occupies the one thread of the volume "a".
  void Block(Millis patience) {
    const auto wait = [this] {
      blocked_ = true;
      released_.wait(false);
    };
    ASSERT_TRUE(IsOk(queues_.Submit("a", {0, patience, wait})));
    ASSERT_TRUE(Eventually([this] { return blocked_.load(); }));
  }

  void Release() {
    released_ = true;
    released_.notify_all();
    EXPECT_TRUE(Eventually([this] { return Touch("a").ok(); }));
  }

  Status Touch(const std::string& volume) {
    return queues_.Run<Status>(volume, kForever, [] { return Status(); });
  }

  std::atomic<bool> blocked_ = false;
  std::atomic<bool> released_ = false;
  VolumeQueues queues_{1};
};

TEST_F(VolumeQueuesTest, AHungVolumeFailsItsOwnWorkAndNoOtherUntilItReturns) {
  Block(Millis(50));
  EXPECT_TRUE(FailsWith(Touch("a"), ErrorCode::kTimedOut, "volume a"));
  EXPECT_TRUE(FailsWith(queues_.Submit("a", {0, kForever, [] {}}), ErrorCode::kTimedOut));
  EXPECT_TRUE(IsOk(Touch("b")));
}

TEST_F(VolumeQueuesTest, EndlessUrgentWorkDoesNotStarveTheRest) {
  std::atomic<bool> served = false;
  std::atomic<bool> ended = false;
  std::function<void()> urgent = [&] {
    std::this_thread::sleep_for(Millis(1));
    ended = served || !queues_.Submit("a", {1, kForever, urgent}).ok();
  };
  ASSERT_TRUE(IsOk(queues_.Submit("a", {1, kForever, urgent})));
  ASSERT_TRUE(IsOk(queues_.Submit("a", {2, kForever, [&] { served = true; }})));
  EXPECT_TRUE(Eventually([&] { return served.load(); }));
  served = true;
  EXPECT_TRUE(Eventually([&] { return ended.load(); }));
}

TEST_F(VolumeQueuesTest, JobsRunByPriorityAndThenInTurn) {
  Block(kForever);
  std::string order;
  std::atomic<int> ran = 0;
  for (const auto& [priority, letter] : {std::pair(1, 'd'), {0, 'b'}, {0, 'c'}, {-1, 'a'}}) {
    const auto note = [&, letter = letter] {
      order += letter;
      ++ran;
    };
    ASSERT_TRUE(IsOk(queues_.Submit("a", {priority, kForever, note})));
  }
  Release();
  ASSERT_TRUE(Eventually([&] { return ran == 4; }));
  EXPECT_EQ(order, "abcd");
}

TEST_F(VolumeQueuesTest, TheQueueIsBounded) {
  Block(kForever);
  for (size_t i = 0; i < VolumeQueues::kMaxQueuedJobs; ++i) {
    ASSERT_TRUE(IsOk(queues_.Submit("a", {0, kForever, [] {}})));
  }
  EXPECT_TRUE(FailsWith(queues_.Submit("a", {0, kForever, [] {}}), ErrorCode::kBusy));
}

TEST(SlowVolumeTest, HoldsBackgroundReadsAndNothingElseWhileAReadRuns) {
  std::atomic<int> begun = 0;
  std::atomic<bool> released = false;
  std::string order;
  std::atomic<int> ran = 0;
  VolumeQueues queues(2);
  MakeSlow(queues, "a");
  EXPECT_TRUE(queues.AnySlow());
  EXPECT_FALSE(queues.IsSlow("b"));

  const auto occupy = [&] {
    ++begun;
    released.wait(false);
  };
  ASSERT_TRUE(IsOk(queues.Submit("a", {0, kForever, occupy, kKiB})));
  EXPECT_TRUE(Eventually([&] { return begun == 1; }));
  const auto submit = [&](char letter, int priority, uint64_t read_bytes) {
    const auto note = [&, letter] {
      order += letter;
      ++ran;
    };
    EXPECT_TRUE(IsOk(queues.Submit("a", {priority, kForever, note, read_bytes})));
  };
  submit('b', 1, kKiB);
  submit('u', 0, kKiB);
  submit('w', 2, 0);
  EXPECT_TRUE(Eventually([&] { return ran == 3; }));
  EXPECT_EQ(order, "uwb");
  released = true;
  released.notify_all();
}

}  // namespace
}  // namespace stripeline
