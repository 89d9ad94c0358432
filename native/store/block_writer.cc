#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/thread_group.h"
#include "store/block_files.h"
#include "store/checksum_file.h"
#include "store/leased_files.h"
#include "store/page_cache.h"

namespace stripeline {
namespace {

// Pages this far behind the last write have usually reached the disk, and can be dropped.
constexpr uint64_t kDropLagBytes = 16 * kMiB;
// A block this long is synced once before its end too.
constexpr uint64_t kEarlySyncBlockBytes = 32 * kMiB;

class FileBlockWriter final : public StagedBlock {
 public:
  FileBlockWriter(LeasedFiles held, uint64_t block_bytes)
      : held_(std::move(held)), block_bytes_(block_bytes) {}

  // Not in Sync, which a whole repair is waiting for.
  ~FileBlockWriter() override {
    if (early_sync_.joinable()) early_sync_.join();
    DropPages(held_.files.data, 0, block_bytes_);
    DropPages(held_.files.meta, 0, ChecksumFileBytes(layout_, block_bytes_));
  }

  const std::string& volume() const override { return held_.files.volume; }

  Status Begin(ChecksumLayout layout) override {
    SL_TRY(Require(Phase::kNew, "begin"));
    SL_TRY(ValidateLayout(layout));
    layout_ = layout;
    checksummer_ = {layout, block_bytes_};
    return Enter(Phase::kWriting, AppendToMeta(EncodeChecksumHeader(layout)));
  }

  Status Append(ByteView bytes) override {
    SL_TRY(Require(Phase::kWriting, "append to"));
    if (bytes.size() > block_bytes_ - data_offset_) {
      return MakeError(ErrorCode::kInvalidArgument, "{} bytes are too many for a block of {}",
                       data_offset_ + bytes.size(), block_bytes_);
    }
    return Enter(Phase::kWriting, Write(bytes));
  }

  Status Seek(uint64_t offset) override {
    SL_TRY(Require(Phase::kWriting, "seek in"));
    if (offset == data_offset_) return {};
    if (!IsBetweenChunks(offset) || !IsBetweenChunks(data_offset_)) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "cannot go from byte {} to byte {} in chunks of {}", data_offset_, offset,
                       layout_.chunk_bytes);
    }
    data_offset_ = offset;
    meta_offset_ = ChecksumFileBytes(layout_, offset);
    checksummer_ = {layout_, block_bytes_ - offset};
    return {};
  }

  Status Sync() override {
    if (phase_ == Phase::kSynced) return {};
    SL_TRY(Require(Phase::kWriting, "sync"));
    if (written_bytes_ != block_bytes_) {
      return MakeError(ErrorCode::kInvalidArgument, "only {} of the block's {} bytes were written",
                       written_bytes_, block_bytes_);
    }
    return Enter(Phase::kSynced, Flush());
  }

  Status Seal() override {
    SL_TRY(Require(Phase::kSynced, "seal"));
    std::array<uint8_t, kChecksumBytes> last{};
    StoreBigEndian(last.data(), last_checksum_);
    const bool has_checksums = ChecksumFileBytes(layout_, block_bytes_) > kChecksumHeaderBytes;
    return Enter(Phase::kSealed, held_.lease->Seal(has_checksums ? last : ByteView()));
  }

 private:
  // A failure is final: after a failed fsync, a second one may succeed with the bytes lost.
  enum class Phase { kNew, kWriting, kSynced, kSealed, kFailed };

  Status Require(Phase phase, std::string_view action) const {
    if (phase_ == phase) return {};
    if (phase_ == Phase::kFailed) return failure_;
    constexpr std::array kPhaseNames = {"not begun", "being written", "synced", "sealed"};
    return MakeError(ErrorCode::kInvalidArgument, "cannot {} a block that is {}", action,
                     kPhaseNames.at(static_cast<size_t>(phase_)));
  }

  Status Enter(Phase phase, Status outcome) {
    phase_ = outcome.ok() ? phase : Phase::kFailed;
    failure_ = outcome;
    return held_.Report(std::move(outcome));
  }

  bool IsBetweenChunks(uint64_t offset) const {
    return offset == block_bytes_ || (offset < block_bytes_ && offset % layout_.chunk_bytes == 0);
  }

  Status Write(ByteView bytes) {
    SL_TRY(WriteData(bytes));
    SL_TRY(AppendToMeta(checksummer_.Add(bytes)));
    data_offset_ += bytes.size();
    written_bytes_ += bytes.size();
    if (data_offset_ == block_bytes_) last_checksum_ = checksummer_.latest();
    if (written_bytes_ < block_bytes_) SyncEarly();
    return {};
  }

  // Writeback only fills a disk's own cache. Emptying that while the last fifth arrives leaves less
  // for the end, when all wait.
  void SyncEarly() {
    if (block_bytes_ < kEarlySyncBlockBytes || written_bytes_ < block_bytes_ / 5 * 4 ||
        early_sync_.joinable()) {
      return;
    }
    Result<std::thread> thread =
        StartThread([this] { early_outcome_ = SyncFile(held_.files.data); });
    if (thread.ok()) early_sync_ = *std::move(thread);
  }

  Status WriteData(ByteView bytes) const {
    const Fd& data = held_.files.data;
    if (held_.files.write_uncached) {
      SL_ASSIGN(const bool written, WriteUncachedAt(data, data_offset_, bytes));
      if (written) return {};
    }
    SL_TRY(WriteAt(data, data_offset_, bytes));
    StartWriteback(data, data_offset_, bytes.size());
    if (data_offset_ >= kDropLagBytes) {
      DropPages(data, data_offset_ - kDropLagBytes, std::min(bytes.size(), kDropLagBytes));
    }
    return {};
  }

  Status AppendToMeta(ByteView bytes) {
    SL_TRY(WriteAt(held_.files.meta, meta_offset_, bytes));
    meta_offset_ += bytes.size();
    return {};
  }

  Status Flush() {
    StartWriteback(held_.files.meta, 0, ChecksumFileBytes(layout_, block_bytes_));
    if (early_sync_.joinable()) early_sync_.join();
    SL_TRY(early_outcome_);
    SL_TRY(SyncFile(held_.files.data));
    return SyncFile(held_.files.meta);
  }

  LeasedFiles held_;
  uint64_t block_bytes_;
  ChecksumLayout layout_;
  ChunkChecksummer checksummer_{{}, 0};
  Phase phase_ = Phase::kNew;
  Status failure_;
  uint64_t data_offset_ = 0;
  uint64_t meta_offset_ = 0;
  uint64_t written_bytes_ = 0;
  uint32_t last_checksum_ = 0;
  std::thread early_sync_;
  Status early_outcome_;
};

}  // namespace

std::unique_ptr<StagedBlock> WriteBlockFiles(BlockFiles files, uint64_t block_bytes,
                                             std::unique_ptr<FileLease> lease) {
  return std::make_unique<FileBlockWriter>(LeasedFiles{std::move(lease), std::move(files)},
                                           block_bytes);
}

}  // namespace stripeline
