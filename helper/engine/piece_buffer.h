#pragma once

#include "base/buffer.h"

namespace stripeline {

// A buffer for pieces of a block. Some outlive their use, to serve the next, since fresh pages cost
// more than a short run's arithmetic. It starts out holding anything, other blocks' bytes too.
class PieceBuffer {
 public:
  static constexpr size_t kMaxIdleBytes = 48 * kMiB;

  // Of the buffers that wait for their next use.
  static size_t IdleBytes();

  PieceBuffer() = default;
  explicit PieceBuffer(size_t size);
  PieceBuffer(PieceBuffer&&) noexcept = default;
  PieceBuffer& operator=(PieceBuffer&&) noexcept = default;
  ~PieceBuffer();

  size_t size() const { return size_; }
  // Offset 0 is aligned for WriteUncachedAt.
  MutableByteView View(size_t offset, size_t bytes) const;

 private:
  Buffer room_;  // A power of two, and room to align it.
  size_t size_ = 0;
};

}  // namespace stripeline
