#include "helper/engine/block_input.h"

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

}  // namespace
}  // namespace stripeline
