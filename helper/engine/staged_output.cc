#include "helper/engine/staged_output.h"

#include <algorithm>
#include <array>

#include "helper/engine/piece_buffer.h"

namespace stripeline {

namespace {

constexpr uint64_t kTailBytes = 256 * kKiB;

}  // namespace

struct StagedOutput::Subject {
  Status Write(uint64_t offset, MutableByteView piece, bool last) {
    if (!std::exchange(begun, true)) SL_TRY(staged->Begin(layout));
    fingerprinter->Absorb(offset, piece);
    if (base && offset < base_bytes) {
      SL_TRY(AddBase(offset, piece.first(std::min<uint64_t>(piece.size(), base_bytes - offset))));
    }
    SL_TRY(staged->Append(piece));
    return last ? staged->Sync() : Status();
  }

  Status AddBase(uint64_t offset, MutableByteView piece) {
    if (base_buffer.size() < piece.size()) base_buffer = Buffer(piece.size());
    SL_TRY(base->Read(offset, base_buffer.View(0, piece.size())));
    std::transform(piece.begin(), piece.end(), base_buffer.data(), piece.begin(), std::bit_xor());
    return {};
  }

  std::unique_ptr<StagedBlock> staged;
  std::unique_ptr<BlockReader> base;
  uint64_t base_bytes = 0;
  ChecksumLayout layout;
  std::optional<Fingerprinter> fingerprinter;
  std::array<PieceBuffer, 2> buffers;
  Buffer base_buffer;
  bool begun = false;
};

StagedOutput::StagedOutput(const Sink& sink, std::unique_ptr<StagedBlock> staged,
                           std::unique_ptr<BlockReader> base, size_t piece_bytes,
                           const DiskAccess& disks)
    : StagedOutput(
          sink,
          std::make_shared<Subject>(Subject{std::move(staged), std::move(base), sink.base.bytes}),
          piece_bytes, disks) {}

StagedOutput::StagedOutput(const Sink& sink, std::shared_ptr<Subject> subject, size_t piece_bytes,
                           const DiskAccess& disks)
    : sink_(sink),
      begin_(sink.kind == Sink::Kind::kBlockPart ? sink.ranges.front().offset : 0),
      end_(sink.kind == Sink::Kind::kBlockPart || (sink.repeats_base() && !subject->base)
               ? EndOffset(sink.ranges)
               : sink.block.bytes),
      subject_(*subject),
      agent_(disks, subject_.staged->volume(), std::move(subject)),
      patience_(disks.patience.write),
      piece_bytes_(std::min<uint64_t>(piece_bytes, end_ - begin_)),
      cursor_(sink_.ranges) {
  subject_.buffers[0] = PieceBuffer(piece_bytes_);
  subject_.buffers[1] = PieceBuffer(std::min<uint64_t>(piece_bytes_, end_ - begin_ - piece_bytes_));
}

void StagedOutput::Begin(ChecksumLayout layout, uint64_t fingerprint_seed) {
  if (std::exchange(begun_, true)) return;
  subject_.layout = subject_.base ? subject_.base->layout() : layout;
  subject_.fingerprinter.emplace(fingerprint_seed);
}

Result<MutableByteView> StagedOutput::Room() {
  SL_ASSIGN(const bool caught_up, CatchUp());
  if (!caught_up) return MutableByteView();
  const MutableByteView rest = Piece().subspan(filled_bytes_);
  return rest.first(std::min<uint64_t>(rest.size(), cursor_.run_bytes()));
}

void StagedOutput::Put(ByteView bytes) {
  CopyUnlessInPlace(bytes, Piece().data() + filled_bytes_);
  filled_bytes_ += bytes.size();
  cursor_.Advance(bytes.size());
}

Result<bool> StagedOutput::Flush() {
  SL_TRY(CatchUp());
  if (piece_offset_ < end_) return false;
  SL_ASSIGN(const bool synced, agent_.Idle());
  waits_for_disk_ = !synced;
  return synced;
}

void StagedOutput::AwaitFlush(Stall& stall) const { stall.busy |= waits_for_disk_; }

Digest StagedOutput::digest() const { return subject_.fingerprinter->Finish(); }

Status StagedOutput::StartSeal() {
  return agent_.Start(patience_, [&subject = subject_] { return subject.staged->Seal(); });
}

uint64_t StagedOutput::resumable_bytes() const {
  if (sink_.kind != Sink::Kind::kStagedBlock || sink_.ranges != Span(0, sink_.block.bytes))
    return 0;
  return cursor_.done() ? sink_.block.bytes : cursor_.offset();
}

bool StagedOutput::IsContinuedBy(const Sink& sink) const {
  const uint64_t offset = sink.block.bytes - TotalBytes(sink.ranges);
  Sink rest = sink_;
  rest.ranges = Span(offset, sink.block.bytes - offset);
  return sink == rest && resumable_bytes() > 0 && offset <= resumable_bytes();
}

Result<bool> StagedOutput::CatchUp() {
  waits_for_disk_ = false;
  while (piece_offset_ < end_) {
    const MutableByteView piece = Piece();
    const uint64_t next_range = cursor_.done() ? end_ : cursor_.offset();
    const size_t padded_bytes = std::min<uint64_t>(next_range - piece_offset_, piece.size());
    std::fill(piece.data() + filled_bytes_, piece.data() + padded_bytes, 0);
    filled_bytes_ = padded_bytes;
    if (filled_bytes_ < piece.size()) break;

    SL_ASSIGN(const bool idle, agent_.Idle());
    waits_for_disk_ = !idle;
    if (!idle) return false;
    const uint64_t offset = std::exchange(piece_offset_, piece_offset_ + piece.size());
    const bool last = piece_offset_ == end_;
    filled_bytes_ = 0;
    buffer_ ^= 1;
    // On a slow disk, large pieces would pile up where many repairs end together.
    piece_bytes_ = agent_.PieceSize(subject_.buffers[buffer_].size());
    SL_TRY(agent_.Start(patience_, [&subject = subject_, offset, piece, last] {
      return subject.Write(offset, piece, last);
    }));
  }
  return true;
}

MutableByteView StagedOutput::Piece() const {
  const uint64_t left = end_ - piece_offset_;
  // The end of a long block goes by itself, so that the fsync has little left to wait for.
  const bool sheds_tail = piece_offset_ > begin_ && left >= 2 * kTailBytes;
  const uint64_t bytes = sheds_tail ? (left - kTailBytes) / kTailBytes * kTailBytes : left;
  return subject_.buffers[buffer_].View(0, std::min<uint64_t>(piece_bytes_, bytes));
}

}  // namespace stripeline
