#include "store/qfs_chunk.h"

#include <fcntl.h>

#include "base/testing/support.h"
#include "store/testing/files.h"

namespace stripeline {
namespace {

// it-tests/qfs holds the format to chunks that QFS wrote.
class QfsChunk : public testing::Test {
 protected:
  static constexpr size_t kPayloadAt = 16 * kKiB;

  void Store() {
    PutFile(dir_ / "payload", payload_);
    ASSERT_TRUE(IsOk(WriteQfsChunk(*OpenFile(path_, O_WRONLY | O_CREAT | O_TRUNC),
                                   {1, 2, chunk_.id, chunk_.generation, payload_.size()},
                                   *OpenFile(dir_ / "payload", O_RDONLY))));
  }

  void SetUp() override { Store(); }

  Result<std::unique_ptr<BlockReader>> Open(const BlockRef& chunk) {
    return ReadQfsChunk({*OpenFile(path_, O_RDONLY)}, chunk, nullptr);
  }

  TempDir dir_;
  const std::string path_ = dir_ / "chunk";
  std::vector<uint8_t> payload_ = RandomBytes(200'000, 1);
  const BlockRef chunk_{"qfs", "2", 3, 4, payload_.size()};
};

TEST_F(QfsChunk, ReadsAnyRangeOfAFileThatIsLongerThanItsChunk) {
  std::filesystem::resize_file(path_, kMiB);
  const auto reader = *Open(chunk_);
  const std::vector<size_t> cuts = {0,       1,       65'535,  65'536, 65'537,
                                    131'072, 196'608, 199'999, 200'000};
  for (const size_t from : cuts) {
    for (const size_t to : cuts) {
      if (to < from) continue;
      std::vector<uint8_t> out(to - from);
      ASSERT_TRUE(IsOk(reader->Read(from, out)));
      ASSERT_TRUE(std::equal(out.begin(), out.end(), payload_.begin() + from)) << from << " " << to;
    }
  }
  std::vector<uint8_t> out(2);
  EXPECT_TRUE(FailsWith(reader->Read(199'999, out), ErrorCode::kInvalidArgument));
}

TEST_F(QfsChunk, NoticesAFlipInAnyByteOfItsHeader) {
  std::vector<uint8_t> header = GetFile(path_);
  const Fd file = *OpenFile(path_, O_RDWR);
  for (size_t at = 0; at < 4408; ++at) {
    const uint8_t flipped = header[at] ^ 0x10;
    ASSERT_TRUE(IsOk(WriteAt(file, at, {&flipped, 1})));
    ASSERT_TRUE(FailsWith(ReadQfsChunkHeader(file), ErrorCode::kCorrupt)) << at;
    ASSERT_TRUE(IsOk(WriteAt(file, at, {&header[at], 1})));
  }
}

TEST_F(QfsChunk, ChecksTheWholeBlockAroundARange) {
  std::vector<uint8_t> file = GetFile(path_);
  file[kPayloadAt + 70'000] ^= 1;
  PutFile(path_, file);
  const auto reader = *Open(chunk_);
  std::vector<uint8_t> out(10);
  EXPECT_TRUE(FailsWith(reader->Read(131'000, out), ErrorCode::kCorrupt, "byte 65536"));
  EXPECT_FALSE(reader->ReadFromMemory(65'530, out));
  EXPECT_TRUE(IsOk(reader->Read(131'072, out)));
}

TEST_F(QfsChunk, RefusesAnotherChunkVersionOrLength) {
  for (const BlockRef& other : {BlockRef{"qfs", "2", 9, 4, 200'000},
                                {"qfs", "2", 3, 5, 200'000},
                                {"qfs", "2", 3, 4, 199'999}}) {
    EXPECT_TRUE(FailsWith(Open(other), ErrorCode::kNotFound, "version 4 of chunk 3"));
  }
  std::filesystem::resize_file(path_, kPayloadAt + 199'999);
  EXPECT_TRUE(FailsWith(Open(chunk_), ErrorCode::kCorrupt, "199999 follow"));
  std::filesystem::resize_file(path_, 100);
  EXPECT_TRUE(FailsWith(Open(chunk_), ErrorCode::kCorrupt, "header of a QFS chunk"));
}

}  // namespace
}  // namespace stripeline
