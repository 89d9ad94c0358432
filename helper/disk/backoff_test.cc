#include "helper/disk/backoff.h"

#include <gtest/gtest.h>

namespace stripeline {
namespace {

class BackoffTest : public ::testing::Test {
 protected:
  void Read(int count, uint64_t bytes, int millis) {
    for (int i = 0; i < count; ++i) {
      backoff_.NoteRead(bytes, now_, now_ + Millis(millis));
      now_ += Millis(millis);
    }
  }

  Clock::duration Hold(bool another_runs) const {
    return std::max(now_, backoff_.TurnOf(now_, another_runs, now_)) - now_;
  }

  Backoff backoff_;
  TimePoint now_ = TimePoint() + std::chrono::hours(1);
};

TEST_F(BackoffTest, AHealthyDiskIsNotSlowForItsSeeksOrAHiccup) {
  Read(20, 2 * kMiB, 50);
  Read(20, 4 * kKiB, 20);
  Read(5, 2 * kMiB, 900);
  EXPECT_FALSE(backoff_.IsSlow(now_));
  EXPECT_EQ(Hold(true), Millis(0));
}

TEST_F(BackoffTest, ASlowDiskServesOneReadAtATimeAndRestsAfterLongOnes) {
  Read(6, 512 * kKiB, 40);
  ASSERT_TRUE(backoff_.IsSlow(now_));
  EXPECT_EQ(Hold(false), Millis(0));
  EXPECT_EQ(Hold(true), Millis(1000));
  Read(1, 512 * kKiB, 500);
  EXPECT_EQ(Hold(false), Millis(250));
  Read(1, 512 * kKiB, 4000);
  EXPECT_EQ(Hold(false), Millis(1000));
}

TEST_F(BackoffTest, ADiskRecoversByQuickReadsOrByTime) {
  Read(8, 2 * kMiB, 200);
  Read(5, 512 * kKiB, 5);
  EXPECT_TRUE(backoff_.IsSlow(now_));
  Read(1, 512 * kKiB, 5);
  EXPECT_FALSE(backoff_.IsSlow(now_));

  Read(8, 2 * kMiB, 200);
  now_ += Millis(3000);
  EXPECT_FALSE(backoff_.IsSlow(now_));
  Read(1, 2 * kMiB, 200);
  EXPECT_FALSE(backoff_.IsSlow(now_));
}

}  // namespace
}  // namespace stripeline
