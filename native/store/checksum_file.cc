#include "store/checksum_file.h"

#include <limits>

#include "base/crc.h"

namespace stripeline {
namespace {

constexpr uint16_t kVersion = 1;
constexpr size_t kTypeOffset = 2;
constexpr size_t kChunkOffset = 3;

bool IsKnown(ChecksumLayout::Type type) { return type <= ChecksumLayout::Type::kCrc32c; }

}  // namespace

Status ValidateLayout(ChecksumLayout layout) {
  if (!IsKnown(layout.type)) {
    return MakeError(ErrorCode::kInvalidArgument, "checksum type {} is unknown",
                     static_cast<int>(layout.type));
  }
  if (layout.chunk_bytes == 0 || layout.chunk_bytes > kMaxChunkBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a checksum must cover 1 to {} bytes, not {}",
                     kMaxChunkBytes, layout.chunk_bytes);
  }
  return {};
}

ChecksumHeader EncodeChecksumHeader(ChecksumLayout layout) {
  ChecksumHeader header{};
  StoreBigEndian(header.data(), kVersion);
  header[kTypeOffset] = static_cast<uint8_t>(layout.type);
  StoreBigEndian(&header[kChunkOffset], layout.chunk_bytes);
  return header;
}

Result<ChecksumLayout> DecodeChecksumHeader(const ChecksumHeader& header) {
  const auto version = LoadBigEndian<uint16_t>(header.data());
  if (version != kVersion) {
    return MakeError(ErrorCode::kCorrupt, "the checksum file has version {}, not {}", version,
                     kVersion);
  }
  const ChecksumLayout layout{static_cast<ChecksumLayout::Type>(header[kTypeOffset]),
                              LoadBigEndian<uint32_t>(&header[kChunkOffset])};
  if (!IsKnown(layout.type)) {
    return MakeError(ErrorCode::kCorrupt, "the checksum file has the unknown type {}",
                     header[kTypeOffset]);
  }
  if (layout.chunk_bytes == 0 || layout.chunk_bytes > std::numeric_limits<int32_t>::max()) {
    return MakeError(ErrorCode::kCorrupt, "the checksum file has chunks of {} bytes",
                     layout.chunk_bytes);
  }
  return layout;
}

uint64_t ChecksumFileBytes(ChecksumLayout layout, uint64_t block_bytes) {
  if (layout.type == ChecksumLayout::Type::kNone) return kChecksumHeaderBytes;
  const uint64_t chunks = (block_bytes + layout.chunk_bytes - 1) / layout.chunk_bytes;
  return kChecksumHeaderBytes + chunks * kChecksumBytes;
}

uint32_t ChunkChecksum(ChecksumLayout::Type type, ByteView bytes, uint32_t so_far) {
  return type == ChecksumLayout::Type::kCrc32 ? Crc32(bytes, so_far) : Crc32c(bytes, so_far);
}

ByteView ChunkChecksummer::Add(ByteView bytes) {
  if (layout_.type == ChecksumLayout::Type::kNone) return {};
  completed_.resize((bytes.size() / layout_.chunk_bytes + 2) * kChecksumBytes);
  size_t completed_bytes = 0;
  size_t filled_bytes = offset_ % layout_.chunk_bytes;
  while (!bytes.empty()) {
    const size_t part_bytes = std::min(bytes.size(), layout_.chunk_bytes - filled_bytes);
    checksum_ =
        ChunkChecksum(layout_.type, bytes.first(part_bytes), filled_bytes == 0 ? 0 : checksum_);
    bytes = bytes.subspan(part_bytes);
    offset_ += part_bytes;
    if (filled_bytes + part_bytes == layout_.chunk_bytes || offset_ == block_bytes_) {
      StoreBigEndian(&completed_[completed_bytes], checksum_);
      completed_bytes += kChecksumBytes;
    }
    filled_bytes = 0;
  }
  return ByteView(completed_).first(completed_bytes);
}

}  // namespace stripeline
