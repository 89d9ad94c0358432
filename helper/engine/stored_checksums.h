#pragma once

#include <memory>

#include "store/store.h"

namespace stripeline {

// Reads a block's stored checksums as if they were a block.
class StoredChecksums final : public BlockReader {
 public:
  explicit StoredChecksums(std::unique_ptr<BlockReader> block) : block_(std::move(block)) {}

  const std::string& volume() const override { return block_->volume(); }
  ChecksumLayout layout() const override { return block_->layout(); }
  Status Read(uint64_t offset, MutableByteView out) override {
    return block_->ReadChecksums(offset, out);
  }

 private:
  const std::unique_ptr<BlockReader> block_;
};

}  // namespace stripeline
