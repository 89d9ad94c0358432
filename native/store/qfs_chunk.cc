#include "store/qfs_chunk.h"

#include <algorithm>
#include <array>

#include "base/crc.h"
#include "store/leased_files.h"
#include "store/page_cache.h"

namespace stripeline {
namespace {

constexpr uint32_t kQfsMagic = 0xCAFECAFE;
constexpr uint32_t kQfsFormat = 1;
constexpr std::array<uint8_t, 16> kFileSystemMark = {
    0x00, 0x51, 0x46, 0x53, 0x46, 0x73, 0x49, 0x64, 0xe4, 0x5e, 0x23, 0x0e, 0x34, 0x9a, 0x07, 0xce};

// Where the header's fields are.
enum HeaderField : uint16_t {
  kAtMagic = 0,
  kAtFormat = 4,
  kAtFile = 8,
  kAtId = 16,
  kAtVersion = 24,
  kAtBytes = 32,
  kAtChecksums = 40,
  kAtFileSystemMark = 4140,
  kAtFileSystem = 4156,
  kAtOwnChecksum = 4400,
  kAtEnd = 4408,
};

// A chunkserver writes in its host's byte order, and reads either.
class HeaderBytes {
 public:
  MutableByteView bytes() { return bytes_; }

  bool FindByteOrder() {
    big_endian_ = LoadBigEndian<uint32_t>(bytes_.data()) == kQfsMagic;
    return Get(kAtMagic, 4) == kQfsMagic;
  }

  uint64_t Get(size_t at, size_t width = 8) const {
    uint64_t value = 0;
    for (size_t i = 0; i < width; ++i)
      value = value << 8 | bytes_[at + (big_endian_ ? i : width - 1 - i)];
    return value;
  }

  void Put(size_t at, uint64_t value, size_t width = 8) {
    for (size_t i = 0; i < width; ++i) bytes_[at + i] = static_cast<uint8_t>(value >> (8 * i));
  }

  uint32_t OwnChecksum() const { return Adler32(ByteView(bytes_).first(kAtOwnChecksum)); }

 private:
  std::array<uint8_t, kAtEnd> bytes_{};
  bool big_endian_ = false;
};

// A short block counts as padded with zeros.
uint32_t PaddedChecksum(ByteView block) {
  static const std::vector<uint8_t> zeros(kQfsChecksumBlockBytes);
  return Adler32(ByteView(zeros).subspan(block.size()), Adler32(block));
}

class QfsChunkReader final : public BlockReader {
 public:
  QfsChunkReader(LeasedFiles held, QfsChunkHeader header)
      : held_(std::move(held)),
        header_(std::move(header)),
        keeps_pages_(held_.files.keep_pages ||
                     IsMostlyCached(held_.files.data, kQfsHeaderBytes + header_.bytes)) {}

  const std::string& volume() const override { return held_.files.volume; }
  // The chunkserver that takes a rebuilt chunk makes its checksums.
  ChecksumLayout layout() const override {
    return {ChecksumLayout::Type::kNone, kQfsChecksumBlockBytes};
  }

  Status Read(uint64_t offset, MutableByteView out) override {
    Status status = ReadChecked(ReadAt, offset, out);
    if (!keeps_pages_) DropPages(held_.files.data, kQfsHeaderBytes + offset, out.size());
    return held_.Report(std::move(status));
  }

  bool ReadFromMemory(uint64_t offset, MutableByteView out) override {
    return keeps_pages_ && ReadChecked(ReadCachedAt, offset, out).ok();
  }

 private:
  using ReadCall = Status (*)(const Fd&, uint64_t, MutableByteView);

  Status ReadChecked(ReadCall read, uint64_t offset, MutableByteView out) {
    if (offset > header_.bytes || out.size() > header_.bytes - offset) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "cannot read {} bytes at offset {} of a chunk of {}", out.size(), offset,
                       header_.bytes);
    }
    while (!out.empty()) {
      const uint64_t skipped = offset % kQfsChecksumBlockBytes;
      size_t bytes =
          out.size() -
          (offset + out.size() == header_.bytes ? 0 : out.size() % kQfsChecksumBlockBytes);
      if (skipped == 0 && bytes > 0) {
        SL_TRY(ReadBlocks(read, offset, out.first(bytes)));
      } else {
        partial_.resize(std::min(kQfsChecksumBlockBytes, header_.bytes - (offset - skipped)));
        SL_TRY(ReadBlocks(read, offset - skipped, partial_));
        bytes = std::min(out.size(), partial_.size() - skipped);
        std::copy_n(partial_.data() + skipped, bytes, out.data());
      }
      offset += bytes;
      out = out.subspan(bytes);
    }
    return {};
  }

  Status ReadBlocks(ReadCall read, uint64_t offset, MutableByteView out) const {
    SL_TRY(read(held_.files.data, kQfsHeaderBytes + offset, out));
    for (size_t at = 0; at < out.size(); at += kQfsChecksumBlockBytes) {
      const ByteView block = out.subspan(at, std::min(kQfsChecksumBlockBytes, out.size() - at));
      const uint32_t stored = header_.checksums[(offset + at) / kQfsChecksumBlockBytes];
      const auto is_zero = [](uint8_t byte) { return byte == 0; };
      if (PaddedChecksum(block) != stored &&
          !(stored == 0 && std::ranges::all_of(block, is_zero))) {
        return MakeError(ErrorCode::kCorrupt, "the block at byte {} fails its stored checksum",
                         offset + at);
      }
    }
    return {};
  }

  LeasedFiles held_;
  const QfsChunkHeader header_;
  const bool keeps_pages_;
  std::vector<uint8_t> partial_;  // A block of which only a part is wanted.
};

}  // namespace

std::string QfsChunkHeader::FileName() const { return fmt::format("{}.{}.{}", file, id, version); }

bool HasQfsChunkMagic(const Fd& file) {
  HeaderBytes stored;
  return ReadAt(file, 0, stored.bytes().first(sizeof(kQfsMagic))).ok() && stored.FindByteOrder();
}

Result<QfsChunkHeader> ReadQfsChunkHeader(const Fd& file) {
  const auto corrupt = [](std::string fault) {
    return Error{ErrorCode::kCorrupt, std::move(fault)};
  };
  SL_ASSIGN(const uint64_t file_bytes, FileSize(file));
  HeaderBytes stored;
  if (file_bytes >= kQfsHeaderBytes) SL_TRY(ReadAt(file, 0, stored.bytes()));
  if (!stored.FindByteOrder()) return corrupt("it does not begin with the header of a QFS chunk");
  if (stored.Get(kAtFormat, 4) != kQfsFormat) {
    return corrupt(fmt::format("its header has the unknown format {}", stored.Get(kAtFormat, 4)));
  }
  if (stored.Get(kAtOwnChecksum) != stored.OwnChecksum())
    return corrupt("its header fails its checksum");
  QfsChunkHeader header{
      static_cast<int64_t>(stored.Get(kAtFileSystem)), static_cast<int64_t>(stored.Get(kAtFile)),
      static_cast<int64_t>(stored.Get(kAtId)), stored.Get(kAtVersion), stored.Get(kAtBytes)};
  // A chunk that has just been made is longer on disk than its header says.
  if (header.bytes > std::min(kQfsChunkBytes, file_bytes - kQfsHeaderBytes)) {
    return corrupt(fmt::format("its header counts {} bytes, but {} follow it", header.bytes,
                               file_bytes - kQfsHeaderBytes));
  }
  for (uint64_t at = 0; at < header.bytes; at += kQfsChecksumBlockBytes) {
    header.checksums.push_back(stored.Get(kAtChecksums + 4 * header.checksums.size(), 4));
  }
  return header;
}

Result<std::unique_ptr<BlockReader>> ReadQfsChunk(BlockFiles files, const BlockRef& chunk,
                                                  std::unique_ptr<FileLease> lease) {
  LeasedFiles held{std::move(lease), std::move(files)};
  Result<QfsChunkHeader> header = ReadQfsChunkHeader(held.files.data);
  if (!header.ok()) return held.Report(header.error()).error();
  if (header->id != chunk.id || header->version != chunk.generation ||
      header->bytes != chunk.bytes) {
    return MakeError(
        ErrorCode::kNotFound,
        "the file has version {} of chunk {} with {} bytes, not version {} of {} with {}",
        header->version, header->id, header->bytes, chunk.generation, chunk.id, chunk.bytes);
  }
  return {std::make_unique<QfsChunkReader>(std::move(held), *std::move(header))};
}

Status WriteQfsChunk(const Fd& file, const QfsChunkHeader& header, const Fd& payload) {
  if (header.bytes > kQfsChunkBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a chunk has at most 64 MiB");
  }
  HeaderBytes stored;
  std::vector<uint8_t> block;
  for (uint64_t at = 0; at < header.bytes; at += kQfsChecksumBlockBytes) {
    block.resize(std::min(kQfsChecksumBlockBytes, header.bytes - at));
    SL_TRY(ReadAt(payload, at, block));
    SL_TRY(WriteAt(file, kQfsHeaderBytes + at, block));
    stored.Put(kAtChecksums + 4 * (at / kQfsChecksumBlockBytes), PaddedChecksum(block), 4);
  }
  stored.Put(kAtMagic, kQfsMagic, 4);
  stored.Put(kAtFormat, kQfsFormat, 4);
  stored.Put(kAtFile, header.file);
  stored.Put(kAtId, header.id);
  stored.Put(kAtVersion, header.version);
  stored.Put(kAtBytes, header.bytes);
  std::ranges::copy(kFileSystemMark, &stored.bytes()[kAtFileSystemMark]);
  stored.Put(kAtFileSystem, header.file_system);
  stored.Put(kAtOwnChecksum, stored.OwnChecksum());
  SL_TRY(WriteAt(file, 0, stored.bytes()));
  return SyncFile(file);
}

}  // namespace stripeline
