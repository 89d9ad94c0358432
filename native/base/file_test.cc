#include "base/file.h"

#include <fcntl.h>

#include <array>

#include "base/testing/support.h"

namespace stripeline {
namespace {

TEST(FileTest, TellsMissingFromPresentFromFailing) {
  const TempDir dir;
  EXPECT_TRUE(FailsWith(OpenFile(dir / "a", O_RDONLY), ErrorCode::kNotFound, dir / "a"));
  ASSERT_TRUE(IsOk(OpenFile(dir / "a", O_WRONLY | O_CREAT | O_EXCL)));
  EXPECT_TRUE(
      FailsWith(OpenFile(dir / "a", O_WRONLY | O_CREAT | O_EXCL), ErrorCode::kAlreadyExists));
  EXPECT_TRUE(FailsWith(OpenFile(dir.path(), O_WRONLY), ErrorCode::kDisk, "directory"));
  EXPECT_TRUE(FailsWith(MakeDirectories(dir / "a/b"), ErrorCode::kDisk, "cannot create"));
}

TEST(FileTest, ReadsAndWritesAtOffsets) {
  const TempDir dir;
  const Result<Fd> file = OpenFile(dir / "a", O_RDWR | O_CREAT);
  ASSERT_TRUE(IsOk(file));
  ASSERT_TRUE(IsOk(WriteAt(*file, 10, AsBytes("xy"))));
  EXPECT_TRUE(IsOk(SyncFile(*file)));
  EXPECT_EQ(*FileSize(*file), 12U);
  std::array<uint8_t, 3> bytes{1, 1, 1};
  ASSERT_TRUE(IsOk(ReadAt(*file, 9, bytes)));
  EXPECT_THAT(bytes, ::testing::ElementsAre(0, 'x', 'y'));
  EXPECT_TRUE(FailsWith(ReadAt(*file, 10, bytes), ErrorCode::kCorrupt, "ends at byte 12"));
}

TEST(FileTest, ReportsAFullDisk) {
  const Result<Fd> full = OpenFile("/dev/full", O_WRONLY);
  ASSERT_TRUE(IsOk(full));
  EXPECT_TRUE(FailsWith(WriteAt(*full, 0, AsBytes("x")), ErrorCode::kDisk, "No space"));
}

TEST(FileTest, ReplacesAFileAndReadsItUpToALimit) {
  const TempDir dir;
  ASSERT_TRUE(IsOk(MakeDirectories(dir / "x/y")));
  const std::string path = dir / "x/y/a";
  ASSERT_TRUE(IsOk(ReplaceFile(path, std::string(40000, 'a'))));
  EXPECT_EQ(ReadWholeFile(path, 40000)->size(), 40000U);
  EXPECT_TRUE(FailsWith(ReadWholeFile(path, 39999), ErrorCode::kInvalidArgument, "39999"));
  ASSERT_TRUE(IsOk(ReplaceFile(path, "short")));
  EXPECT_EQ(*ReadWholeFile(path, 100), "short");
  EXPECT_FALSE(std::filesystem::exists(path + ".new"));
}

TEST(FileTest, ALockLastsAsLongAsItsDescriptor) {
  const TempDir dir;
  {
    Result<Fd> lock = LockFile(dir / "lock");
    ASSERT_TRUE(IsOk(lock));
    const Fd moved = *std::move(lock);
    EXPECT_TRUE(FailsWith(LockFile(dir / "lock"), ErrorCode::kBusy, "another process"));
  }
  EXPECT_TRUE(IsOk(LockFile(dir / "lock")));
}

}  // namespace
}  // namespace stripeline
