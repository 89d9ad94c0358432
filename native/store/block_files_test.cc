#include "store/block_files.h"

#include <fcntl.h>

#include <array>

#include "base/testing/support.h"
#include "store/checksum_file.h"
#include "store/page_cache.h"
#include "store/testing/files.h"

namespace stripeline {
namespace {

using Bytes = std::vector<uint8_t>;
using Type = ChecksumLayout::Type;
using testing::ElementsAre;

struct LeaseLog {
  std::vector<ErrorCode> damage;
  std::vector<Bytes> seals;
  bool closed_before_return = false;
};

class LoggingLease final : public FileLease {
 public:
  LoggingLease(LeaseLog& log, const BlockFiles& files)
      : log_(log), data_(files.data.get()), meta_(files.meta.get()) {}
  ~LoggingLease() override {
    log_.closed_before_return = ::fcntl(data_, F_GETFD) < 0 && ::fcntl(meta_, F_GETFD) < 0;
  }
  void OnDamage(const Error& error) override { log_.damage.push_back(error.code); }
  Status Seal(ByteView last) override {
    log_.seals.emplace_back(last.begin(), last.end());
    return {};
  }

 private:
  LeaseLog& log_;
  int data_;
  int meta_;
};

class BlockFilesTest : public testing::Test {
 protected:
  Result<std::unique_ptr<BlockReader>> Reader(uint64_t bytes, int data_flags = O_RDONLY) {
    BlockFiles files{*OpenFile(data_path_, data_flags), *OpenFile(meta_path_, O_RDONLY)};
    auto lease = std::make_unique<LoggingLease>(log_, files);
    return ReadBlockFiles(std::move(files), bytes, std::move(lease));
  }
  std::unique_ptr<StagedBlock> Writer(uint64_t bytes, bool uncached = false) {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC;
    BlockFiles files{*OpenFile(data_path_, kFlags), *OpenFile(meta_path_, kFlags)};
    files.write_uncached = uncached;
    auto lease = std::make_unique<LoggingLease>(log_, files);
    return WriteBlockFiles(std::move(files), bytes, std::move(lease));
  }
  void Put(const Bytes& data, const Bytes& meta) {
    PutFile(data_path_, data);
    PutFile(meta_path_, meta);
  }

  const std::vector<ChecksumLayout> layouts_ = {
      {Type::kCrc32c, 512}, {Type::kCrc32, 512}, {Type::kNone, 512},
      {Type::kCrc32c, 1},   {Type::kCrc32, 100}, {Type::kCrc32c, kMaxChunkBytes}};
  TempDir dir_;
  std::string data_path_ = dir_ / "block";
  std::string meta_path_ = dir_ / "block.meta";
  const Bytes data_ = RandomBytes(2000, 1);
  LeaseLog log_;
};

TEST_F(BlockFilesTest, WritesTheStandardCheckValues) {
  for (const auto& [type, meta] :
       {std::pair{Type::kCrc32, Bytes{0, 1, 1, 0, 0, 2, 0, 0xcb, 0xf4, 0x39, 0x26}},
        std::pair{Type::kCrc32c, Bytes{0, 1, 2, 0, 0, 2, 0, 0xe3, 0x06, 0x92, 0x83}}}) {
    const auto writer = Writer(9);
    ASSERT_TRUE(IsOk(writer->Begin({type, 512})));
    ASSERT_TRUE(IsOk(writer->Append(AsBytes("123456789"))));
    EXPECT_EQ(GetFile(meta_path_), meta);
  }
}

TEST_F(BlockFilesTest, WritesTheSameFilesHoweverTheBytesAreCut) {
  std::mt19937 random(2);
  for (const ChecksumLayout layout : layouts_) {
    for (const size_t bytes : {0, 1, 511, 512, 513, 3000}) {
      const Bytes data = RandomBytes(bytes, bytes);
      const auto writer = Writer(bytes);
      ASSERT_TRUE(IsOk(writer->Begin(layout)));
      for (ByteView rest = data; !rest.empty();) {
        const size_t part = std::min<size_t>(rest.size(), random() % 1200);
        ASSERT_TRUE(IsOk(writer->Append(rest.first(part))));
        rest = rest.subspan(part);
      }
      ASSERT_TRUE(IsOk(writer->Append({})));
      ASSERT_TRUE(IsOk(writer->Sync()));
      ASSERT_TRUE(IsOk(writer->Seal()));
      const Bytes meta = MetaFor(data, layout);
      ASSERT_EQ(GetFile(data_path_), data);
      ASSERT_EQ(GetFile(meta_path_), meta);
      EXPECT_EQ(log_.seals.back(), Bytes(meta.end() - (meta.size() > 7 ? 4 : 0), meta.end()));
    }
  }
  EXPECT_TRUE(log_.closed_before_return);
}

TEST_F(BlockFilesTest, ReadsAnyRange) {
  std::mt19937 random(3);
  for (const ChecksumLayout layout : layouts_) {
    Put(data_, MetaFor(data_, layout));
    const auto reader = *Reader(data_.size());
    EXPECT_TRUE(reader->layout() == layout);
    for (int round = 0; round < 100; ++round) {
      const size_t offset = random() % data_.size();
      Bytes out(std::min<size_t>(random() % 1500, data_.size() - offset));
      ASSERT_TRUE(IsOk(reader->Read(offset, out)));
      ASSERT_EQ(out, Bytes(&data_[offset], &data_[offset] + out.size()));
    }
    Bytes two(2);
    EXPECT_TRUE(FailsWith(reader->Read(1999, two), ErrorCode::kInvalidArgument));
    EXPECT_TRUE(FailsWith(reader->Read(UINT64_MAX, two), ErrorCode::kInvalidArgument));
  }
  EXPECT_TRUE(log_.damage.empty());
  EXPECT_TRUE(log_.closed_before_return);
}

TEST_F(BlockFilesTest, Hdfs16272ReadsPastFourGibibytes) {
  Put({}, MetaFor({}));
  const Bytes tail_meta = MetaFor(data_);
  ASSERT_TRUE(IsOk(WriteAt(*OpenFile(data_path_, O_WRONLY), 4 * kGiB, data_)));
  ASSERT_TRUE(IsOk(WriteAt(*OpenFile(meta_path_, O_WRONLY), 7 + 4 * kGiB / 512 * 4,
                           ByteView(tail_meta).subspan(7))));
  Bytes out(data_.size());
  ASSERT_TRUE(IsOk((*Reader(4 * kGiB + data_.size()))->Read(4 * kGiB, out)));
  EXPECT_EQ(out, data_);
}

TEST_F(BlockFilesTest, AFlippedBitFailsEveryReadOfItsChunk) {
  Bytes damaged = data_;
  damaged[700] ^= 1;
  Put(damaged, MetaFor(data_));
  const auto reader = *Reader(data_.size());
  Bytes out(10);
  for (const uint64_t offset : {505, 695, 1020}) {
    EXPECT_TRUE(FailsWith(reader->Read(offset, out), ErrorCode::kCorrupt, "chunk 1, at byte 512"));
  }
  EXPECT_TRUE(IsOk(reader->Read(1024, out)));
  EXPECT_EQ(log_.damage, std::vector(3, ErrorCode::kCorrupt));
}

TEST_F(BlockFilesTest, AFlippedChecksumFailsItsChunk) {
  Bytes meta = MetaFor(data_);
  meta.back() ^= 1;
  Put(data_, meta);
  Bytes out(data_.size());
  EXPECT_TRUE(FailsWith((*Reader(data_.size()))->Read(0, out), ErrorCode::kCorrupt, "chunk 3"));
}

TEST_F(BlockFilesTest, AMalformedHeaderIsCorrupt) {
  for (const auto& [at, value, words] : {std::tuple{1, 2, "version 2"},
                                         {2, 3, "type 3"},
                                         {5, 0, "chunks of 0"},
                                         {3, 0x80, "chunks of"}}) {
    Bytes meta = MetaFor(data_);
    meta[at] = value;
    Put(data_, meta);
    EXPECT_TRUE(FailsWith(Reader(data_.size()), ErrorCode::kCorrupt, words));
  }
  EXPECT_EQ(log_.damage.size(), 4);
  EXPECT_TRUE(log_.closed_before_return);
}

TEST_F(BlockFilesTest, AFileOfTheWrongLengthIsCorrupt) {
  for (const size_t meta_bytes : {0, 6, 7, 22, 24}) {
    Bytes meta = MetaFor(data_);
    meta.resize(meta_bytes);
    Put(data_, meta);
    EXPECT_TRUE(FailsWith(Reader(2000), ErrorCode::kCorrupt, "checksum file has"));
  }
  Put(data_, MetaFor(data_));
  EXPECT_TRUE(FailsWith(Reader(1999), ErrorCode::kCorrupt, "block file has 2000"));
  EXPECT_TRUE(FailsWith(Reader(2001), ErrorCode::kCorrupt, "block file has 2000"));
}

TEST_F(BlockFilesTest, AFileCutWhileOpenIsCorrupt) {
  Put(data_, MetaFor(data_));
  const auto reader = *Reader(data_.size());
  std::filesystem::resize_file(data_path_, 1000);
  Bytes out(data_.size());
  EXPECT_TRUE(FailsWith(reader->Read(0, out), ErrorCode::kCorrupt, "ends at byte 1000"));
}

TEST_F(BlockFilesTest, AChunkBeyondTheLimitIsNotDamage) {
  Put(data_, MetaFor(data_, {Type::kCrc32c, kMaxChunkBytes + 1}));
  EXPECT_TRUE(FailsWith(Reader(data_.size()), ErrorCode::kInvalidArgument, "must cover"));
  EXPECT_TRUE(log_.damage.empty());
}

TEST_F(BlockFilesTest, AFailingReadIsADiskError) {
  Put(data_, MetaFor(data_));
  Bytes out(1);
  EXPECT_TRUE(FailsWith((*Reader(data_.size(), O_WRONLY))->Read(0, out), ErrorCode::kDisk));
  EXPECT_THAT(log_.damage, ElementsAre(ErrorCode::kDisk));
}

TEST_F(BlockFilesTest, AFullDiskFailsTheBlockForGood) {
  data_path_ = "/dev/full";
  const auto writer = Writer(data_.size());
  ASSERT_TRUE(IsOk(writer->Begin({})));
  EXPECT_TRUE(FailsWith(writer->Append(data_), ErrorCode::kDisk, "No space"));
  EXPECT_TRUE(FailsWith(writer->Sync(), ErrorCode::kDisk, "No space"));
  EXPECT_TRUE(FailsWith(writer->Seal(), ErrorCode::kDisk, "No space"));
  EXPECT_THAT(log_.damage, ElementsAre(ErrorCode::kDisk));
  EXPECT_TRUE(log_.seals.empty());
}

TEST_F(BlockFilesTest, OnlyAWholeSyncedBlockIsSealed) {
  const auto writer = Writer(3);
  EXPECT_TRUE(FailsWith(writer->Append(Bytes(1)), ErrorCode::kInvalidArgument, "not begun"));
  EXPECT_TRUE(FailsWith(writer->Begin({Type::kCrc32, 0}), ErrorCode::kInvalidArgument));
  ASSERT_TRUE(IsOk(writer->Begin({})));
  ASSERT_TRUE(IsOk(writer->Append(Bytes(2))));
  EXPECT_TRUE(FailsWith(writer->Sync(), ErrorCode::kInvalidArgument, "only 2"));
  EXPECT_TRUE(FailsWith(writer->Append(Bytes(2)), ErrorCode::kInvalidArgument, "too many"));
  ASSERT_TRUE(IsOk(writer->Append(Bytes(1))));
  EXPECT_TRUE(FailsWith(writer->Seal(), ErrorCode::kInvalidArgument, "being written"));
  EXPECT_TRUE(log_.seals.empty());
}

TEST_F(BlockFilesTest, ReadingFromMemoryChecksTooAndLeavesReportsToRead) {
  Bytes damaged = data_;
  damaged[1500] ^= 1;
  Put(damaged, MetaFor(data_));
  Bytes out(900);
  if (!ReadCachedAt(*OpenFile(data_path_, O_RDONLY), 0, out).ok()) {
    GTEST_SKIP() << "this file system cannot read without waiting";
  }
  const auto reader = *Reader(data_.size());
  ASSERT_TRUE(reader->ReadFromMemory(100, out));
  EXPECT_EQ(out, Bytes(&data_[100], &data_[1000]));
  EXPECT_FALSE(reader->ReadFromMemory(200, out));
  EXPECT_TRUE(log_.damage.empty());
  EXPECT_TRUE(FailsWith(reader->Read(200, out), ErrorCode::kCorrupt));
}

TEST_F(BlockFilesTest, ReadingLeavesThePageCacheAsItWas) {
  Bytes data = RandomBytes(kMiB, 4);
  Put(data, MetaFor({}, {Type::kNone, 512}));
  const Fd file = *OpenFile(data_path_, O_RDONLY);
  ASSERT_TRUE(IsOk(SyncFile(file)));
  ASSERT_TRUE(IsOk((*Reader(kMiB))->Read(0, data)));
  EXPECT_TRUE(IsMostlyCached(file, kMiB));

  DropPages(file, 0, kMiB);
  if (IsMostlyCached(file, kMiB)) GTEST_SKIP() << "this file system keeps its pages";
  ASSERT_TRUE(IsOk((*Reader(kMiB))->Read(0, data)));
  EXPECT_FALSE(IsMostlyCached(file, kMiB));
}

TEST_F(BlockFilesTest, UncachedWritesMixWithOthersAndLeaveNoPages) {
  // The short pieces take the offset out of alignment and back, and the last ends in mid-page.
  const std::vector<size_t> pieces = {kMiB, 100, kUncachedAlignment - 100, kMiB, 777};
  const Bytes data = RandomBytes(2 * kMiB + kUncachedAlignment + 777, 5);
  alignas(kUncachedAlignment) static std::array<uint8_t, kMiB> room;
  const auto writer = Writer(data.size(), /*uncached=*/true);
  ASSERT_TRUE(IsOk(writer->Begin({Type::kCrc32c, 512})));
  size_t offset = 0;
  for (const size_t bytes : pieces) {
    std::copy_n(&data[offset], bytes, room.begin());
    ASSERT_TRUE(IsOk(writer->Append(ByteView(room).first(bytes))));
    offset += bytes;
  }
  const bool cached = IsMostlyCached(*OpenFile(data_path_, O_RDONLY), data.size());
  ASSERT_TRUE(IsOk(writer->Sync()));
  ASSERT_TRUE(IsOk(writer->Seal()));
  EXPECT_EQ(GetFile(data_path_), data);
  EXPECT_EQ(GetFile(meta_path_), MetaFor(data));

  const Fd probe = *OpenFile(dir_ / "probe", O_RDWR | O_CREAT);
  if (!*WriteUncachedAt(probe, 0, room) || IsMostlyCached(probe, kMiB)) {
    GTEST_SKIP() << "this file system cannot write past the cache";
  }
  EXPECT_FALSE(cached);
}

}  // namespace
}  // namespace stripeline
