#include "helper/engine/block_parts.h"

#include <mutex>
#include <optional>

namespace stripeline {

struct BlockParts::Whole {
  Whole(std::unique_ptr<StagedBlock> staged, uint64_t bytes)
      : block(std::move(staged)), missing_bytes(bytes) {}

  std::mutex mutex;
  const std::unique_ptr<StagedBlock> block;
  uint64_t missing_bytes;
  std::optional<Status> begun;
  std::optional<Status> sealed;
};

class BlockParts::Part final : public StagedBlock {
 public:
  Part(std::shared_ptr<Whole> whole, uint64_t offset) : whole_(std::move(whole)), offset_(offset) {}

  const std::string& volume() const override { return whole_->block->volume(); }

  Status Begin(ChecksumLayout layout) override {
    const std::lock_guard lock(whole_->mutex);
    if (!whole_->begun) whole_->begun = whole_->block->Begin(layout);
    return *whole_->begun;
  }

  Status Append(ByteView bytes) override {
    const std::lock_guard lock(whole_->mutex);
    SL_TRY(whole_->block->Seek(offset_));
    SL_TRY(whole_->block->Append(bytes));
    offset_ += bytes.size();
    whole_->missing_bytes -= bytes.size();
    return {};
  }

  Status Seek(uint64_t offset) override {
    offset_ = offset;
    return {};
  }

  Status Sync() override {
    const std::lock_guard lock(whole_->mutex);
    return whole_->missing_bytes == 0 ? whole_->block->Sync() : Status();
  }

  Status Seal() override {
    const std::lock_guard lock(whole_->mutex);
    if (!whole_->sealed) whole_->sealed = whole_->block->Seal();
    return *whole_->sealed;
  }

 private:
  const std::shared_ptr<Whole> whole_;
  uint64_t offset_;
};

BlockParts::BlockParts(std::unique_ptr<StagedBlock> block, uint64_t block_bytes)
    : whole_(std::make_shared<Whole>(std::move(block), block_bytes)) {}

std::unique_ptr<StagedBlock> BlockParts::PartAt(uint64_t offset) const {
  return std::make_unique<Part>(whole_, offset);
}

}  // namespace stripeline
