#include "helper/engine/block_input.h"

#include <algorithm>
#include <array>

#include "base/buffer.h"

namespace stripeline {
namespace {

// Pieces start small, so that the pipeline fills at once, and grow to their full size in two steps.
constexpr size_t kFirstPieceBytes = 128 * kKiB;
constexpr size_t kPieceGrowth = 4;

}  // namespace

struct BlockInput::Subject {
  Subject(BlockRead wanted, std::unique_ptr<BlockReader> opened)
      : read(std::move(wanted)), reader(std::move(opened)) {}

  Status Fill(MutableByteView piece) {
    while (!piece.empty()) {
      const uint64_t offset = cursor.offset();
      const size_t bytes = std::min<uint64_t>(piece.size(), cursor.run_bytes());
      const size_t stored =
          std::min<uint64_t>(bytes, read.block.bytes - std::min(offset, read.block.bytes));
      if (stored > 0) SL_TRY(reader->Read(offset, piece.first(stored)));
      std::fill(piece.data() + stored, piece.data() + bytes, 0);
      read_bytes += stored;
      cursor.Advance(bytes);
      piece = piece.subspan(bytes);
    }
    return {};
  }

  const BlockRead read;
  const std::unique_ptr<BlockReader> reader;
  RangeCursor cursor{read.ranges};
  std::array<Buffer, 2> buffers;
  std::atomic<uint64_t> read_bytes = 0;
};

BlockInput::BlockInput(const BlockRead& read, std::unique_ptr<BlockReader> reader,
                       size_t piece_bytes, const DiskAccess& disks)
    : BlockInput(std::make_shared<Subject>(read, std::move(reader)), piece_bytes, disks) {}

BlockInput::BlockInput(std::shared_ptr<Subject> subject, size_t piece_bytes,
                       const DiskAccess& disks)
    : subject_(*subject),
      agent_(disks, subject_.reader->volume(), std::move(subject)),
      patience_(disks.patience.read),
      max_piece_bytes_(piece_bytes),
      next_piece_bytes_(std::min(kFirstPieceBytes, piece_bytes)),
      unrequested_bytes_(TotalBytes(subject_.read.ranges)) {}

Result<ByteView> BlockInput::Peek() {
  if (!ready_.empty()) return ready_;
  SL_ASSIGN(const bool arrived, agent_.Idle());
  if (!arrived) return ByteView();
  ready_ = std::exchange(requested_, {});
  SL_TRY(StartRead());
  return ready_;
}

Status BlockInput::StartRead() {
  if (unrequested_bytes_ == 0) return {};
  Buffer& buffer = subject_.buffers[next_buffer_];
  next_buffer_ ^= 1;
  if (buffer.size() == 0) buffer = Buffer(std::min<uint64_t>(max_piece_bytes_, unrequested_bytes_));
  const MutableByteView piece =
      buffer.View(0, std::min<uint64_t>(next_piece_bytes_, unrequested_bytes_));
  requested_ = piece;
  unrequested_bytes_ -= piece.size();
  next_piece_bytes_ = std::min(next_piece_bytes_ * kPieceGrowth, max_piece_bytes_);
  return agent_.Start(patience_, [&subject = subject_, piece] { return subject.Fill(piece); });
}

Blame BlockInput::blame() const { return {.block = subject_.read.block}; }

uint64_t BlockInput::read_bytes() const { return subject_.read_bytes; }

}  // namespace stripeline
