#include "helper/shim/recent_readers.h"

#include <gtest/gtest.h>

namespace stripeline {
namespace {

// Its reads fail from offset 1 on.
class CountedReader final : public BlockReader {
 public:
  explicit CountedReader(std::shared_ptr<int> count) : count_(std::move(count)) {}

  const std::string& volume() const override { return volume_; }
  ChecksumLayout layout() const override { return {}; }
  Status Read(uint64_t offset, MutableByteView /*out*/) override {
    return offset == 0 ? Status() : Error{ErrorCode::kCorrupt};
  }

 private:
  const std::shared_ptr<int> count_;
  const std::string volume_;
};

class RecentReadersTest : public ::testing::Test {
 protected:
  std::unique_ptr<BlockReader> Open() {
    return recent_->Adopt({block_, "token", now_}, std::make_unique<CountedReader>(count_));
  }
  int64_t OpenReaders() const { return count_.use_count() - 1; }

  const std::shared_ptr<int> count_ = std::make_shared<int>();
  const std::shared_ptr<RecentReaders> recent_ = std::make_shared<RecentReaders>();
  const BlockRef block_{"hdfs", "BP-1", -16, 1001, 5000};
  const TimePoint now_ = Clock::now() + std::chrono::hours(1);
};

TEST_F(RecentReadersTest, ServeOnlyTheSameBlockAndTokenOneReadAtATime) {
  Open();
  BlockRef longer = block_;
  ++longer.bytes;
  EXPECT_EQ(recent_->Take(longer, "token", now_), nullptr);
  for (const char* other : {"", "toke", "tokeN"})
    EXPECT_EQ(recent_->Take(block_, other, now_), nullptr);
  const auto taken = recent_->Take(block_, "token", now_);
  EXPECT_NE(taken, nullptr);
  EXPECT_EQ(recent_->Take(block_, "token", now_), nullptr);
}

TEST_F(RecentReadersTest, ExpireHoweverOftenTheyAreUsed) {
  Open();
  const TimePoint end = now_ + RecentReaders::kLifetime;
  EXPECT_NE(recent_->Take(block_, "token", end - Millis(1)), nullptr);
  EXPECT_TRUE(recent_->TakeExpired(end - Millis(1)).empty());
  EXPECT_EQ(recent_->Take(block_, "token", end), nullptr);
  EXPECT_EQ(recent_->TakeExpired(end).size(), 1);
  EXPECT_EQ(OpenReaders(), 0);
}

TEST_F(RecentReadersTest, CloseADamagedBlockAtOnce) {
  EXPECT_FALSE(Open()->Read(1, {}).ok());
  EXPECT_EQ(OpenReaders(), 0);
}

TEST_F(RecentReadersTest, CloseAtOnceOnlyWhatTheyKeepOpen) {
  const auto sound = Open();
  EXPECT_TRUE(sound->CloseAtOnce());
  EXPECT_NE(recent_->Take(block_, "token", now_), nullptr);
  const auto damaged = Open();
  EXPECT_FALSE(damaged->Read(1, {}).ok());
  EXPECT_FALSE(damaged->CloseAtOnce());
  const auto expired =
      recent_->Adopt({block_, "token", TimePoint()}, std::make_unique<CountedReader>(count_));
  EXPECT_FALSE(expired->CloseAtOnce());
  EXPECT_EQ(OpenReaders(), 3);
}

TEST_F(RecentReadersTest, AreBounded) {
  for (size_t i = 0; i < RecentReaders::kMaxIdle + 5; ++i) Open();
  EXPECT_FALSE(Open()->CloseAtOnce());
  EXPECT_EQ(OpenReaders(), RecentReaders::kMaxIdle);
}

}  // namespace
}  // namespace stripeline
