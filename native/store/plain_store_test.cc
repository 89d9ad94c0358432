#include "store/plain_store.h"

#include "base/testing/support.h"
#include "store/testing/files.h"

namespace stripeline {
namespace {

namespace fs = std::filesystem;

class PlainStoreTest : public testing::Test {
 protected:
  // Stages `data_`, up to but not including the seal.
  std::unique_ptr<StagedBlock> StageWhole() {
    auto staged = *store_->Stage(block_, {});
    EXPECT_TRUE(IsOk(staged->Begin({})));
    EXPECT_TRUE(IsOk(staged->Append(data_)));
    EXPECT_TRUE(IsOk(staged->Sync()));
    return staged;
  }

  TempDir dir_;
  const std::string path_ = dir_ / "root/pool-1/-5_7";
  const std::string staging_ = dir_ / "root/.staging";
  std::unique_ptr<Store> store_ = *OpenPlainStore(dir_ / "root");
  const std::vector<uint8_t> data_ = RandomBytes(1500, 1);
  BlockRef block_{"plain", "pool-1", -5, 7, 1500};
};

TEST_F(PlainStoreTest, ABlockAppearsWhenSealed) {
  auto staged = StageWhole();
  EXPECT_TRUE(FailsWith(store_->Open(block_), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->Stage(block_, {}), ErrorCode::kBusy));
  ASSERT_TRUE(IsOk(staged->Seal()));
  EXPECT_TRUE(FailsWith(store_->Stage(block_, {}), ErrorCode::kAlreadyExists));
  staged.reset();
  EXPECT_TRUE(FailsWith(store_->Stage(block_, {}), ErrorCode::kAlreadyExists));

  EXPECT_EQ(GetFile(path_), data_);
  EXPECT_EQ(GetFile(path_ + ".meta"), MetaFor(data_));
  EXPECT_TRUE(fs::is_empty(staging_));
  std::vector<uint8_t> out(data_.size());
  ASSERT_TRUE(IsOk((*store_->Open(block_))->Read(0, out)));
  EXPECT_EQ(out, data_);
}

TEST_F(PlainStoreTest, AnAbandonedBlockLeavesNothing) {
  StageWhole();
  EXPECT_TRUE(fs::is_empty(staging_));
  EXPECT_TRUE(IsOk(StageWhole()->Seal()));
}

TEST_F(PlainStoreTest, AnotherGenerationOrLengthIsNotFound) {
  ASSERT_TRUE(IsOk(StageWhole()->Seal()));
  EXPECT_TRUE(FailsWith(store_->Open({"plain", "pool-1", -5, 8, 1500}), ErrorCode::kNotFound));
  EXPECT_TRUE(FailsWith(store_->Open({"plain", "pool-1", -5, 7, 9}), ErrorCode::kNotFound, "1500"));
}

TEST_F(PlainStoreTest, ACutBlockOrALostChecksumFileIsCorrupt) {
  ASSERT_TRUE(IsOk(StageWhole()->Seal()));
  fs::resize_file(path_, 100);
  EXPECT_TRUE(FailsWith(store_->Open(block_), ErrorCode::kCorrupt, path_));
  fs::remove(path_ + ".meta");
  EXPECT_TRUE(FailsWith(store_->Open(block_), ErrorCode::kCorrupt, "lost its checksum file"));
}

TEST_F(PlainStoreTest, SealingNeverReplacesABlock) {
  const auto staged = StageWhole();
  fs::create_directory(dir_ / "root/pool-1");
  PutFile(path_, {1});
  PutFile(path_ + ".meta", {2});
  EXPECT_TRUE(FailsWith(staged->Seal(), ErrorCode::kAlreadyExists));
  EXPECT_THAT(GetFile(path_), testing::ElementsAre(1));
  EXPECT_THAT(GetFile(path_ + ".meta"), testing::ElementsAre(2));
}

TEST_F(PlainStoreTest, Hdds15791ABlockWhoseStagedFileWasRemovedIsNeverSealed) {
  for (const char* removed_extension : {"", ".meta"}) {
    const auto staged = *store_->Stage(block_, {});
    ASSERT_TRUE(IsOk(staged->Begin({})));
    ASSERT_TRUE(IsOk(staged->Append(ByteView(data_).first(700))));
    for (const auto& entry : fs::directory_iterator(staging_)) {
      if (entry.path().extension() == removed_extension) fs::remove(entry);
    }
    ASSERT_TRUE(IsOk(staged->Append(ByteView(data_).subspan(700))));
    ASSERT_TRUE(IsOk(staged->Sync()));
    EXPECT_TRUE(FailsWith(staged->Seal(), ErrorCode::kNotFound, "were removed"));
    EXPECT_TRUE(fs::is_empty(dir_ / "root/pool-1"));
  }
  fs::remove_all(staging_);
  ASSERT_TRUE(IsOk(StageWhole()->Seal()));
  EXPECT_EQ(GetFile(path_), data_);
}

TEST_F(PlainStoreTest, RecoversFromACrashInMidSeal) {
  store_.reset();
  fs::create_directory(staging_);
  fs::create_directory(dir_ / "root/pool-1");
  PutFile(staging_ + "/0", data_);
  PutFile(path_ + ".meta", {1, 2, 3});

  store_ = *OpenPlainStore(dir_ / "root");
  EXPECT_FALSE(fs::exists(staging_ + "/0"));
  EXPECT_TRUE(FailsWith(store_->Open(block_), ErrorCode::kNotFound));
  ASSERT_TRUE(IsOk(StageWhole()->Seal()));
  EXPECT_EQ(GetFile(path_ + ".meta"), MetaFor(data_));
}

TEST_F(PlainStoreTest, StaysLockedWhileAnyBlockIsStaged) {
  const auto staged = StageWhole();
  store_.reset();
  EXPECT_TRUE(FailsWith(OpenPlainStore(dir_ / "root"), ErrorCode::kBusy));
  EXPECT_TRUE(IsOk(staged->Seal()));
}

TEST_F(PlainStoreTest, RefusesUnsafePoolNames) {
  for (const std::string& pool : std::vector<std::string>{
           "", "..", ".staging", "a/b", "a b", std::string("a\0b", 3), std::string(129, 'a')}) {
    block_.pool = pool;
    EXPECT_TRUE(FailsWith(store_->Open(block_), ErrorCode::kInvalidArgument, "name a pool"));
    EXPECT_TRUE(FailsWith(store_->Stage(block_, {}), ErrorCode::kInvalidArgument, "name a pool"));
  }
}

}  // namespace
}  // namespace stripeline
