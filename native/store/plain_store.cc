#include "store/plain_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "base/folder.h"
#include "store/block_files.h"

namespace stripeline {
namespace {

// No pool starts with a dot, so none can take these names.
constexpr std::string_view kStagingFolder = "/.staging";
constexpr std::string_view kLockFile = "/.lock";
constexpr size_t kMaxPoolLetters = 128;

Status ValidatePool(const std::string& pool) {
  const auto is_safe = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '_' || c == '.';
  };
  if (!pool.empty() && pool.size() <= kMaxPoolLetters && pool.front() != '.' &&
      std::all_of(pool.begin(), pool.end(), is_safe)) {
    return {};
  }
  return MakeError(ErrorCode::kInvalidArgument,
                   "\"{:.160}\" cannot name a pool; use 1 to {} ASCII letters, digits, '-', '_' "
                   "and '.', with no '.' first",
                   pool, kMaxPoolLetters);
}

Result<std::string> PoolPath(const std::string& root, const std::string& pool) {
  SL_TRY(ValidatePool(pool));
  return fmt::format("{}/{}", root, pool);
}

Result<std::string> PathOf(const std::string& root, const BlockRef& block) {
  SL_ASSIGN(const std::string pool_path, PoolPath(root, block.pool));
  return fmt::format("{}/{}_{}", pool_path, block.id, block.generation);
}

std::string MetaPath(const std::string& data_path) { return data_path + ".meta"; }

Status RequireAbsent(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) {
    return MakeError(ErrorCode::kAlreadyExists, "{} exists already", path);
  }
  if (errno != ENOENT) return ErrnoError(ErrorCode::kDisk, "cannot look for it").Within(path);
  return {};
}

// The locked folder. Staged blocks share it with the store, and so may outlive the store.
class Root {
 public:
  Root(std::string path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  const std::string& path() const { return path_; }

  // Never the same twice, so that a stalled writer cannot seal the files of its successor.
  std::string NewStagingPath() { return fmt::format("{}{}/{}", path_, kStagingFolder, staged_++); }

  // Gives one caller at a time the right to create `block_path`.
  bool Claim(const std::string& block_path) {
    const std::lock_guard lock(mutex_);
    return claimed_.insert(block_path).second;
  }
  void Release(const std::string& block_path) {
    const std::lock_guard lock(mutex_);
    claimed_.erase(block_path);
  }

 private:
  std::string path_;
  Fd lock_;
  std::atomic<uint64_t> staged_ = 0;
  std::mutex mutex_;
  std::set<std::string> claimed_;
};

// Owns the claim on `block_path`, and the two staging files.
class StagingLease final : public FileLease {
 public:
  StagingLease(std::shared_ptr<Root> root, std::string block_path)
      : root_(std::move(root)),
        block_path_(std::move(block_path)),
        staging_path_(root_->NewStagingPath()) {}

  ~StagingLease() override {
    ::unlink(staging_path_.c_str());
    ::unlink(MetaPath(staging_path_).c_str());
    root_->Release(block_path_);
  }

  Result<BlockFiles> CreateFiles() const {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL;
    SL_TRY(MakeDirectories(root_->path() + std::string(kStagingFolder)));
    SL_ASSIGN(Fd data, OpenFile(staging_path_, kFlags));
    SL_ASSIGN(Fd meta, OpenFile(MetaPath(staging_path_), kFlags));
    return BlockFiles{std::move(data), std::move(meta), root_->path()};
  }

  // A block exists once its data file does, so that goes last. A crash before it leaves a checksum
  // file with no block, which the next attempt replaces.
  Status Seal(ByteView /*last_checksum*/) override {
    const std::string pool_path = std::filesystem::path(block_path_).parent_path();
    SL_TRY(MakeDirectories(pool_path));
    SL_TRY(SyncDirectory(root_->path()));
    SL_TRY(RequireAbsent(block_path_));
    if (::rename(MetaPath(staging_path_).c_str(), MetaPath(block_path_).c_str()) != 0) {
      return InstallError();
    }
    Status status = InstallData(pool_path);
    if (!status.ok()) ::unlink(MetaPath(block_path_).c_str());
    return status;
  }

 private:
  Status InstallData(const std::string& pool_path) const {
    SL_TRY(SyncDirectory(pool_path));
    // Unlike rename, link never replaces a file.
    if (::link(staging_path_.c_str(), block_path_.c_str()) != 0) return InstallError();
    Status status = SyncDirectory(pool_path);
    if (!status.ok()) ::unlink(block_path_.c_str());
    return status;
  }

  Error InstallError() const {
    if (errno == ENOENT) {
      return MakeError(ErrorCode::kNotFound, "the staged files of {} were removed; stage it again",
                       block_path_);
    }
    const ErrorCode code = errno == EEXIST ? ErrorCode::kAlreadyExists : ErrorCode::kDisk;
    return ErrnoError(code, "cannot install it").Within(block_path_);
  }

  std::shared_ptr<Root> root_;
  std::string block_path_;
  std::string staging_path_;
};

class PlainStore final : public Store {
 public:
  explicit PlainStore(std::shared_ptr<Root> root) : root_(std::move(root)) {}

  Result<std::unique_ptr<BlockReader>> Open(const BlockRef& block) override {
    SL_ASSIGN(const std::string path, PathOf(root_->path(), block));
    SL_ASSIGN(Fd data, OpenFile(path, O_RDONLY));
    Result<Fd> meta = OpenFile(MetaPath(path), O_RDONLY);
    if (!meta.ok()) {
      if (meta.error().code != ErrorCode::kNotFound) return meta.error();
      return MakeError(ErrorCode::kCorrupt, "{} has lost its checksum file", path);
    }
    // The files are checked against each other first: a wrong length in the request is no damage.
    SL_ASSIGN(const uint64_t stored_bytes, FileSize(data));
    auto reader = ReadBlockFiles({std::move(data), *std::move(meta), root_->path()}, stored_bytes,
                                 /*lease=*/nullptr);
    if (!reader.ok()) return reader.error().Within(path);
    if (stored_bytes != block.bytes) {
      return MakeError(ErrorCode::kNotFound, "{} has {} bytes, not {}", path, stored_bytes,
                       block.bytes);
    }
    return reader;
  }

  Result<std::unique_ptr<StagedBlock>> Stage(const BlockRef& block,
                                             const Placement& /*placement*/) override {
    SL_ASSIGN(const std::string path, PathOf(root_->path(), block));
    if (!root_->Claim(path)) {
      SL_TRY(RequireAbsent(path));  // The claimant may have sealed it.
      return MakeError(ErrorCode::kBusy, "{} is being written already", path);
    }
    auto lease = std::make_unique<StagingLease>(root_, path);
    SL_TRY(RequireAbsent(path));
    SL_ASSIGN(BlockFiles files, lease->CreateFiles());
    return WriteBlockFiles(std::move(files), block.bytes, std::move(lease));
  }

 private:
  std::shared_ptr<Root> root_;
};

}  // namespace

Result<std::unique_ptr<Store>> OpenPlainStore(const std::string& root) {
  SL_TRY(MakeDirectories(root));
  SL_ASSIGN(Fd lock, LockFile(root + std::string(kLockFile)));
  SL_TRY(RemoveAll(root + std::string(kStagingFolder)));
  return std::unique_ptr<Store>(
      std::make_unique<PlainStore>(std::make_shared<Root>(root, std::move(lock))));
}

Result<std::vector<int64_t>> ListPlainBlocks(const std::string& root, const std::string& pool,
                                             uint64_t generation) {
  SL_ASSIGN(const std::string pool_path, PoolPath(root, pool));
  SL_ASSIGN(const std::vector<std::string> names, ListFolder(pool_path));
  const std::string suffix = fmt::format("_{}", generation);
  std::vector<int64_t> ids;
  for (const std::string& name : names) {
    int64_t id = 0;
    std::from_chars(name.data(), name.data() + name.size(), id);
    if (name == std::to_string(id) + suffix) ids.push_back(id);
  }
  return ids;
}

// The data file goes last, since its absence lets another block take both names.
Status RemovePlainBlock(const std::string& root, const BlockRef& block) {
  SL_ASSIGN(const std::string path, PathOf(root, block));
  SL_TRY(RemoveAll(MetaPath(path)));
  return RemoveAll(path);
}

Status RemovePlainPool(const std::string& root, const std::string& pool) {
  SL_ASSIGN(const std::string pool_path, PoolPath(root, pool));
  return RemoveAll(pool_path);
}

}  // namespace stripeline
