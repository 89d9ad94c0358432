#include <algorithm>
#include <utility>
#include <vector>

#include "store/block_files.h"
#include "store/checksum_file.h"
#include "store/leased_files.h"
#include "store/page_cache.h"

namespace stripeline {
namespace {

Result<ChecksumLayout> CheckFiles(const BlockFiles& files, uint64_t block_bytes) {
  SL_ASSIGN(const uint64_t data_bytes, FileSize(files.data));
  if (data_bytes != block_bytes) {
    return MakeError(ErrorCode::kCorrupt, "the block file has {} bytes, not {}", data_bytes,
                     block_bytes);
  }
  SL_ASSIGN(const uint64_t meta_bytes, FileSize(files.meta));
  if (meta_bytes < kChecksumHeaderBytes) {
    return MakeError(ErrorCode::kCorrupt, "the checksum file has {} bytes, too few for a header",
                     meta_bytes);
  }
  ChecksumHeader header{};
  SL_TRY(ReadAt(files.meta, 0, header));
  SL_ASSIGN(const ChecksumLayout layout, DecodeChecksumHeader(header));
  if (meta_bytes != ChecksumFileBytes(layout, block_bytes)) {
    return MakeError(ErrorCode::kCorrupt, "the checksum file has {} bytes, not {}", meta_bytes,
                     ChecksumFileBytes(layout, block_bytes));
  }
  // Last, and not as damage: a sound block may have chunks beyond our limit.
  SL_TRY(ValidateLayout(layout));
  return layout;
}

class FileBlockReader final : public BlockReader {
 public:
  FileBlockReader(LeasedFiles held, uint64_t block_bytes, ChecksumLayout layout)
      : held_(std::move(held)),
        block_bytes_(block_bytes),
        layout_(layout),
        keeps_pages_(held_.files.keep_pages || IsMostlyCached(held_.files.data, block_bytes)) {}

  ~FileBlockReader() override {
    if (!keeps_pages_) DropPages(held_.files.meta, 0, ChecksumFileBytes(layout_, block_bytes_));
  }

  const std::string& volume() const override { return held_.files.volume; }
  ChecksumLayout layout() const override { return layout_; }

  Status Read(uint64_t offset, MutableByteView out) override {
    Status status = ReadChecked(ReadAt, offset, out);
    if (!keeps_pages_) DropPages(held_.files.data, offset, out.size());
    return held_.Report(std::move(status));
  }

  bool ReadFromMemory(uint64_t offset, MutableByteView out) override {
    return keeps_pages_ && ReadChecked(ReadCachedAt, offset, out).ok();
  }

  Status ReadChecksums(uint64_t offset, MutableByteView out) override {
    return held_.Report(ReadAt(held_.files.meta, kChecksumHeaderBytes + offset, out));
  }

 private:
  using ReadCall = Status (*)(const Fd&, uint64_t, MutableByteView);

  Status ReadChecked(ReadCall read, uint64_t offset, MutableByteView out) {
    if (offset > block_bytes_ || out.size() > block_bytes_ - offset) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "cannot read {} bytes at offset {} of a block of {}", out.size(), offset,
                       block_bytes_);
    }
    if (out.empty()) return {};
    SL_TRY(read(held_.files.data, offset, out));
    return layout_.type == ChecksumLayout::Type::kNone ? Status() : Verify(read, offset, out);
  }

  // Checks every chunk that `bytes` touches. The parts of the first and last chunks that lie
  // outside `bytes` are read here.
  Status Verify(ReadCall read, uint64_t offset, ByteView bytes) {
    const uint64_t chunk_bytes = layout_.chunk_bytes;
    const uint64_t end = offset + bytes.size();
    const uint64_t first_chunk = offset / chunk_bytes;
    const uint64_t chunks = (end - 1) / chunk_bytes - first_chunk + 1;
    stored_.resize(chunks * kChecksumBytes);
    SL_TRY(read(held_.files.meta, kChecksumHeaderBytes + first_chunk * kChecksumBytes, stored_));

    for (uint64_t i = 0; i < chunks; ++i) {
      const uint64_t chunk_start = (first_chunk + i) * chunk_bytes;
      const uint64_t chunk_end = std::min(chunk_start + chunk_bytes, block_bytes_);
      const uint64_t from = std::max(chunk_start, offset);
      const uint64_t to = std::min(chunk_end, end);
      uint32_t checksum = 0;
      if (chunk_start < from) SL_TRY(ContinueFromFile(read, chunk_start, from, checksum));
      checksum = ChunkChecksum(layout_.type, bytes.subspan(from - offset, to - from), checksum);
      if (to < chunk_end) SL_TRY(ContinueFromFile(read, to, chunk_end, checksum));
      if (checksum != LoadBigEndian<uint32_t>(&stored_[i * kChecksumBytes])) {
        return MakeError(ErrorCode::kCorrupt, "chunk {}, at byte {}, fails its stored checksum",
                         first_chunk + i, chunk_start);
      }
    }
    return {};
  }

  Status ContinueFromFile(ReadCall read, uint64_t from, uint64_t to, uint32_t& checksum) {
    margin_.resize(to - from);
    SL_TRY(read(held_.files.data, from, margin_));
    checksum = ChunkChecksum(layout_.type, margin_, checksum);
    return {};
  }

  LeasedFiles held_;
  uint64_t block_bytes_;
  ChecksumLayout layout_;
  bool keeps_pages_;
  std::vector<uint8_t> stored_;  // The checksums of the present read.
  std::vector<uint8_t> margin_;
};

}  // namespace

Result<std::unique_ptr<BlockReader>> ReadBlockFiles(BlockFiles files, uint64_t block_bytes,
                                                    std::unique_ptr<FileLease> lease) {
  LeasedFiles held{std::move(lease), std::move(files)};
  const Result<ChecksumLayout> layout = CheckFiles(held.files, block_bytes);
  if (!layout.ok()) return held.Report(layout.error()).error();
  return std::unique_ptr<BlockReader>(
      std::make_unique<FileBlockReader>(std::move(held), block_bytes, *layout));
}

}  // namespace stripeline
