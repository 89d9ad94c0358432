#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "store/block_files.h"
#include "store/checksum_file.h"
#include "store/leased_files.h"
#include "store/page_cache.h"

namespace stripeline {
namespace {

// Pages this far behind the last write have usually reached the disk, and can be dropped.
constexpr uint64_t kDropLagBytes = 16 * kMiB;

class FileBlockWriter final : public StagedBlock {
 public:
  FileBlockWriter(LeasedFiles held, uint64_t block_bytes)
      : held_(std::move(held)), block_bytes_(block_bytes) {}

  // Not in Sync, which a whole repair is waiting for.
  ~FileBlockWriter() override {
    DropPages(held_.files.data, 0, data_bytes_);
    DropPages(held_.files.meta, 0, meta_bytes_);
  }

  const std::string& volume() const override { return held_.files.volume; }

  Status Begin(ChecksumLayout layout) override {
    SL_TRY(Require(Phase::kNew, "begin"));
    SL_TRY(ValidateLayout(layout));
    checksummer_ = {layout, block_bytes_};
    return Enter(Phase::kWriting, AppendToMeta(EncodeChecksumHeader(layout)));
  }

  Status Append(ByteView bytes) override {
    SL_TRY(Require(Phase::kWriting, "append to"));
    if (bytes.size() > block_bytes_ - data_bytes_) {
      return MakeError(ErrorCode::kInvalidArgument, "{} bytes are too many for a block of {}",
                       data_bytes_ + bytes.size(), block_bytes_);
    }
    return Enter(Phase::kWriting, Write(bytes));
  }

  Status Sync() override {
    if (phase_ == Phase::kSynced) return {};
    SL_TRY(Require(Phase::kWriting, "sync"));
    if (data_bytes_ != block_bytes_) {
      return MakeError(ErrorCode::kInvalidArgument, "only {} of the block's {} bytes were written",
                       data_bytes_, block_bytes_);
    }
    return Enter(Phase::kSynced, Flush());
  }

  Status Seal() override {
    SL_TRY(Require(Phase::kSynced, "seal"));
    std::array<uint8_t, kChecksumBytes> last{};
    StoreBigEndian(last.data(), checksummer_.latest());
    const bool has_checksums = meta_bytes_ > kChecksumHeaderBytes;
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

  Status Write(ByteView bytes) {
    const Fd& data = held_.files.data;
    SL_TRY(WriteAt(data, data_bytes_, bytes));
    StartWriteback(data, data_bytes_, bytes.size());
    if (data_bytes_ >= kDropLagBytes) {
      DropPages(data, data_bytes_ - kDropLagBytes, std::min(bytes.size(), kDropLagBytes));
    }
    SL_TRY(AppendToMeta(checksummer_.Add(bytes)));
    data_bytes_ += bytes.size();
    return {};
  }

  Status AppendToMeta(ByteView bytes) {
    SL_TRY(WriteAt(held_.files.meta, meta_bytes_, bytes));
    meta_bytes_ += bytes.size();
    return {};
  }

  Status Flush() {
    StartWriteback(held_.files.meta, 0, meta_bytes_);
    SL_TRY(SyncFile(held_.files.data));
    return SyncFile(held_.files.meta);
  }

  LeasedFiles held_;
  uint64_t block_bytes_;
  ChunkChecksummer checksummer_{{}, 0};
  Phase phase_ = Phase::kNew;
  Status failure_;
  uint64_t data_bytes_ = 0;
  uint64_t meta_bytes_ = 0;
};

}  // namespace

std::unique_ptr<StagedBlock> WriteBlockFiles(BlockFiles files, uint64_t block_bytes,
                                             std::unique_ptr<FileLease> lease) {
  return std::make_unique<FileBlockWriter>(LeasedFiles{std::move(lease), std::move(files)},
                                           block_bytes);
}

}  // namespace stripeline
