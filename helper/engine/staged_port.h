#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "helper/engine/staged_output.h"

namespace stripeline {

// The blocks that a node is staging for one plan. They may outlive an attempt.
using StagedOutputs = std::vector<std::shared_ptr<StagedOutput>>;

// One attempt's way into a staged block. Several targets resume from one offset, so the first
// `known_bytes` may be bytes that this block has already. They are dropped.
class StagedPort final : public OutputPort {
 public:
  StagedPort(std::shared_ptr<StagedOutput> block, uint64_t known_bytes)
      : block_(std::move(block)),
        known_bytes_(known_bytes),
        scratch_(std::min<uint64_t>(known_bytes, kDefaultSliceBytes)) {}

  Result<MutableByteView> Room() override {
    if (known_bytes_ == 0) return block_->Room();
    return MutableByteView(scratch_).first(std::min<uint64_t>(known_bytes_, scratch_.size()));
  }

  void Put(ByteView bytes) override {
    if (known_bytes_ == 0) return block_->Put(bytes);
    known_bytes_ -= bytes.size();
  }

  Result<bool> Flush() override { return block_->Flush(); }
  void AwaitFlush(Stall& stall) const override { block_->AwaitFlush(stall); }
  Blame blame() const override { return block_->blame(); }

 private:
  const std::shared_ptr<StagedOutput> block_;
  uint64_t known_bytes_;
  std::vector<uint8_t> scratch_;
};

}  // namespace stripeline
