#pragma once

#include <memory>

#include "helper/disk/disk_agent.h"
#include "helper/engine/port.h"
#include "plan/plan.h"
#include "store/store.h"

namespace stripeline {

// Reads a block's ranges in large pieces, one piece ahead of the step. While the block is in the
// page cache it takes small pieces on the step's own thread instead: those stay in the processor's
// cache from checksum to frame, and hold up no slice.
class BlockInput final : public InputPort {
 public:
  BlockInput(const BlockRead& read, std::unique_ptr<BlockReader> reader, size_t piece_bytes,
             const DiskAccess& disks);
  ~BlockInput() override;

  // Starts the first read, so that a node's disks all work while its streams connect.
  Status Prefetch() { return ReadFromMemory() ? Status() : StartRead(); }

  Result<ByteView> Peek() override;
  void Consume(size_t bytes) override { ready_ = ready_.subspan(bytes); }
  void Await(Stall& stall) const override { stall.busy = true; }
  Blame blame() const override;

  uint64_t read_bytes() const;
  uint64_t read_nanos() const { return agent_.nanos() + memory_nanos_; }

 private:
  struct Subject;
  BlockInput(std::shared_ptr<Subject> subject, size_t piece_bytes, const DiskAccess& disks);

  bool ReadFromMemory();
  Status StartRead();

  Subject& subject_;
  DiskAgent agent_;
  const Millis patience_;
  const size_t max_piece_bytes_;
  size_t next_piece_bytes_;
  uint64_t unrequested_bytes_;
  size_t next_buffer_ = 0;
  uint64_t memory_nanos_ = 0;
  ByteView ready_;
  ByteView requested_;
};

}  // namespace stripeline
