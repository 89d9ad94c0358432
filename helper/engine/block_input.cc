#include "helper/engine/block_input.h"

#include <algorithm>
#include <array>

#include "helper/engine/piece_buffer.h"
#include "plan/priority.h"

namespace stripeline {
namespace {

// Pieces start small, so that the pipeline fills at once, and grow to their full size in two steps.
// A client's range is short, and worth only one seek.
constexpr size_t kFirstPieceBytes = 128 * kKiB;
constexpr size_t kPieceGrowth = 4;
constexpr size_t kMemoryPieceBytes = 64 * kKiB;

}  // namespace

struct BlockInput::Subject {
  Subject(BlockRead wanted, std::unique_ptr<BlockReader> opened)
      : read(std::move(wanted)), reader(std::move(opened)) {}

  // Takes the next bytes of the ranges, and moves on only if all of them could be had.
  template <typename ReadCall>
  Status Fill(MutableByteView piece, ReadCall read_stored) {
    RangeCursor next = cursor;
    uint64_t stored_total = 0;
    while (!piece.empty()) {
      const uint64_t offset = next.offset();
      const size_t bytes = std::min<uint64_t>(piece.size(), next.run_bytes());
      const size_t stored =
          std::min<uint64_t>(bytes, read.block.bytes - std::min(offset, read.block.bytes));
      if (stored > 0) SL_TRY(read_stored(offset, piece.first(stored)));
      std::fill(piece.data() + stored, piece.data() + bytes, 0);
      stored_total += stored;
      next.Advance(bytes);
      piece = piece.subspan(bytes);
    }
    cursor = next;
    read_bytes += stored_total;
    return {};
  }

  Status FillFromDisk(MutableByteView piece) {
    return Fill(piece, [this](uint64_t at, MutableByteView out) { return reader->Read(at, out); });
  }

  bool FillFromMemory(MutableByteView piece) {
    const auto from_memory = [this](uint64_t at, MutableByteView out) -> Status {
      if (reader->ReadFromMemory(at, out)) return {};
      return Error{ErrorCode::kBusy};
    };
    return Fill(piece, from_memory).ok();
  }

  const BlockRead read;
  const std::unique_ptr<BlockReader> reader;
  RangeCursor cursor{read.ranges};
  std::array<PieceBuffer, 2> buffers;
  Buffer memory_buffer{kMemoryPieceBytes};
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
      next_piece_bytes_(disks.priority == kClientPriority
                            ? piece_bytes
                            : std::min(kFirstPieceBytes, piece_bytes)),
      unrequested_bytes_(TotalBytes(subject_.read.ranges)) {}

BlockInput::~BlockInput() {
  if (!agent_.working() && subject_.reader->CloseAtOnce()) agent_.DropSubject();
}

Result<ByteView> BlockInput::Peek() {
  if (!ready_.empty()) return ready_;
  // Once the disk has had to help, a piece is always on its way.
  if (requested_.empty()) {
    SL_TRY(Prefetch());
    return ready_;
  }
  SL_ASSIGN(const bool arrived, agent_.Idle());
  if (!arrived) return ByteView();
  ready_ = std::exchange(requested_, {});
  SL_TRY(StartRead());
  return ready_;
}

bool BlockInput::ReadFromMemory() {
  const MutableByteView piece =
      subject_.memory_buffer.View(0, std::min<uint64_t>(kMemoryPieceBytes, unrequested_bytes_));
  const TimePoint start = Clock::now();
  if (!subject_.FillFromMemory(piece)) return false;
  memory_nanos_ += std::chrono::nanoseconds(Clock::now() - start).count();
  ready_ = piece;
  unrequested_bytes_ -= piece.size();
  return true;
}

Status BlockInput::StartRead() {
  if (unrequested_bytes_ == 0) return {};
  PieceBuffer& buffer = subject_.buffers[next_buffer_];
  next_buffer_ ^= 1;
  if (buffer.size() == 0)
    buffer = PieceBuffer(std::min<uint64_t>(max_piece_bytes_, unrequested_bytes_));
  const MutableByteView piece =
      buffer.View(0, agent_.PieceSize(std::min<uint64_t>(next_piece_bytes_, unrequested_bytes_)));
  requested_ = piece;
  unrequested_bytes_ -= piece.size();
  next_piece_bytes_ = std::min(next_piece_bytes_ * kPieceGrowth, max_piece_bytes_);
  return agent_.Start(
      patience_, [&subject = subject_, piece] { return subject.FillFromDisk(piece); },
      piece.size());
}

Blame BlockInput::blame() const { return {.block = subject_.read.block}; }

uint64_t BlockInput::read_bytes() const { return subject_.read_bytes; }

}  // namespace stripeline
