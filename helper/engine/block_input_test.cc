#include "helper/engine/block_input.h"

#include <future>
#include <thread>

#include "helper/testing/slow_volume.h"
#include "helper/testing/test_cluster.h"
#include "plan/testing/reference.h"

namespace stripeline {
namespace {

// A block whose first `cached_bytes` are in memory. It notes the size of each read from disk.
class PartlyCachedBlock final : public BlockReader {
 public:
  PartlyCachedBlock(const Bytes& bytes, size_t cached_bytes, std::vector<size_t>& disk_reads)
      : bytes_(bytes), cached_bytes_(cached_bytes), disk_reads_(disk_reads) {}

  const std::string& volume() const override { return volume_; }
  ChecksumLayout layout() const override { return {}; }

  Status Read(uint64_t offset, MutableByteView out) override {
    disk_reads_.push_back(out.size());
    std::copy_n(&bytes_[offset], out.size(), out.data());
    return {};
  }

  bool ReadFromMemory(uint64_t offset, MutableByteView out) override {
    if (offset + out.size() > cached_bytes_) return false;
    std::copy_n(&bytes_[offset], out.size(), out.data());
    return true;
  }

 private:
  const Bytes& bytes_;
  const size_t cached_bytes_;
  std::vector<size_t>& disk_reads_;
  const std::string volume_ = "v";
};

// Offers to close at once. Its reads from disk last until `released`.
class BorrowedBlock final : public BlockReader {
 public:
  BorrowedBlock(bool cached, std::shared_future<void> released,
                std::promise<std::thread::id> closer)
      : cached_(cached), released_(std::move(released)), closer_(std::move(closer)) {}
  ~BorrowedBlock() override { closer_.set_value(std::this_thread::get_id()); }

  const std::string& volume() const override { return volume_; }
  ChecksumLayout layout() const override { return {}; }
  Status Read(uint64_t /*offset*/, MutableByteView /*out*/) override {
    released_.wait();
    return {};
  }
  bool ReadFromMemory(uint64_t /*offset*/, MutableByteView /*out*/) override { return cached_; }
  bool CloseAtOnce() override {
    EXPECT_TRUE(cached_) << "another reader would get the block in the middle of a read";
    return true;
  }

 private:
  const bool cached_;
  const std::shared_future<void> released_;
  std::promise<std::thread::id> closer_;
  const std::string volume_ = "v";
};

class BlockInputTest : public ::testing::Test {
 protected:
  void ExpectExact(const Ranges& ranges, size_t cached_bytes, int priority = 0) {
    disk_reads_.clear();
    const DiskAccess disks{queues_, DiskPatience::For(std::chrono::minutes(1)), priority,
                           *Waker::Make()};
    BlockInput input({{.bytes = block_.size()}, ranges},
                     std::make_unique<PartlyCachedBlock>(block_, cached_bytes, disk_reads_),
                     2 * kMiB, disks);
    ASSERT_TRUE(IsOk(input.Prefetch()));
    Bytes taken;
    while (taken.size() < TotalBytes(ranges)) {
      ByteView view;
      ASSERT_TRUE(Eventually([&] { return !(view = *input.Peek()).empty(); }));
      taken.insert(taken.end(), view.begin(), view.end());
      input.Consume(view.size());
    }
    EXPECT_TRUE(taken == reference::Gather(block_, ranges));
    EXPECT_EQ(input.read_bytes(), BytesBefore(ranges, block_.size()));
  }

  const Bytes block_ = RandomBytes(5 * kMiB, 1);
  std::vector<size_t> disk_reads_;
  VolumeQueues queues_{1};
};

TEST_F(BlockInputTest, ReadsTheDiskInPiecesOfMegabytesAndMemoryWithoutIt) {
  ExpectExact(Span(0, block_.size()), 0);
  EXPECT_THAT(disk_reads_,
              ::testing::ElementsAre(128 * kKiB, 512 * kKiB, 2 * kMiB, 2 * kMiB, 384 * kKiB));
  ExpectExact(Span(0, block_.size()), block_.size());
  EXPECT_TRUE(disk_reads_.empty());
}

TEST_F(BlockInputTest, OnlyBackgroundWorkTakesSmallPiecesOfASlowDisk) {
  MakeSlow(queues_, "v");
  ExpectExact(Span(0, 2 * kMiB), 0, 1);
  EXPECT_THAT(disk_reads_,
              ::testing::ElementsAre(128 * kKiB, 512 * kKiB, 512 * kKiB, 512 * kKiB, 384 * kKiB));
  MakeSlow(queues_, "v");
  ExpectExact(Span(0, 2 * kMiB), 0, 0);
  EXPECT_THAT(disk_reads_, ::testing::ElementsAre(128 * kKiB, 512 * kKiB, 1408 * kKiB));
}

TEST_F(BlockInputTest, TurnsToTheDiskInTheMiddleOfAPiece) {
  ExpectExact({{7, 5000, 50'000, 120}}, kMiB + 123);
  EXPECT_FALSE(disk_reads_.empty());
}

TEST_F(BlockInputTest, ClosesOnItsOwnThreadOnlyWhileNoReadIsOut) {
  for (const bool cached : {true, false}) {
    std::promise<void> release;
    std::promise<std::thread::id> closer;
    std::future<std::thread::id> closed_by = closer.get_future();
    {
      BlockInput input(
          {{.bytes = 10}, Span(0, 10)},
          std::make_unique<BorrowedBlock>(cached, release.get_future(), std::move(closer)), kMiB,
          {queues_, DiskPatience::For(std::chrono::minutes(1)), 0, *Waker::Make()});
      ASSERT_TRUE(IsOk(input.Prefetch()));
    }
    release.set_value();
    EXPECT_EQ(closed_by.get() == std::this_thread::get_id(), cached);
  }
}

}  // namespace
}  // namespace stripeline
