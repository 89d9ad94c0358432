#pragma once

#include <memory>

#include "coding/fingerprint.h"
#include "helper/disk/disk_agent.h"
#include "helper/engine/port.h"
#include "plan/plan.h"
#include "store/store.h"

namespace stripeline {

// Writes a staged block, or a part, from start to end in large pieces, one piece behind the step,
// and syncs it. The fingerprint is taken from the very buffers that go to disk.
class StagedOutput final : public OutputPort {
 public:
  // `base` is null unless the sink adds to one, and then only if `staged` is a link to it.
  StagedOutput(const Sink& sink, std::unique_ptr<StagedBlock> staged,
               std::unique_ptr<BlockReader> base, size_t piece_bytes, const DiskAccess& disks);

  // Before any other call. Only the first call counts.
  void Begin(ChecksumLayout layout, uint64_t fingerprint_seed);

  Result<MutableByteView> Room() override;
  void Put(ByteView bytes) override;
  Result<bool> Flush() override;
  void AwaitFlush(Stall& stall) const override;
  Blame blame() const override { return {.block = sink_.block}; }

  // These three only after Flush returned true. SealEnded says whether the block is installed yet.
  Digest digest() const;
  Status StartSeal();
  Result<bool> SealEnded() const { return agent_.Idle(); }

  // How far from its start the block can be taken over by a later attempt.
  uint64_t resumable_bytes() const;
  // Whether `sink` asks for the rest of this block, from no later than resumable_bytes().
  bool IsContinuedBy(const Sink& sink) const;

  const BlockRef& block() const { return sink_.block; }
  uint32_t label() const { return sink_.label; }
  uint64_t staged_bytes() const { return piece_offset_ - begin_; }
  uint64_t write_nanos() const { return agent_.nanos(); }

 private:
  struct Subject;
  StagedOutput(const Sink& sink, std::shared_ptr<Subject> subject, size_t piece_bytes,
               const DiskAccess& disks);

  // Pads to the next range and hands over full pieces. False if that has to wait for the disk.
  Result<bool> CatchUp();
  MutableByteView Piece() const;

  const Sink sink_;
  const uint64_t begin_;
  const uint64_t end_;
  Subject& subject_;
  DiskAgent agent_;
  const Millis patience_;
  size_t piece_bytes_;  // At most a buffer. It changes only between pieces.
  RangeCursor cursor_;
  bool begun_ = false;
  size_t buffer_ = 0;
  uint64_t piece_offset_ = begin_;
  size_t filled_bytes_ = 0;
  bool waits_for_disk_ = false;
};

}  // namespace stripeline
