// The layout of HDFS's `.meta`, big-endian: u16 version (1), u8 type, u32 bytes in a chunk, then
// one u32 for each chunk of the block. The last chunk may be short. Type 0 has only the header.
#pragma once

#include <array>
#include <vector>

#include "store/store.h"

namespace stripeline {

inline constexpr size_t kChecksumHeaderBytes = 7;
inline constexpr size_t kChecksumBytes = 4;
// A reader holds a chunk in memory to check a part of it.
inline constexpr uint32_t kMaxChunkBytes = 16 * kMiB;

using ChecksumHeader = std::array<uint8_t, kChecksumHeaderBytes>;

// kInvalidArgument for an unknown type, or a chunk of no bytes or more than kMaxChunkBytes.
Status ValidateLayout(ChecksumLayout layout);

ChecksumHeader EncodeChecksumHeader(ChecksumLayout layout);
// kCorrupt for a header that HDFS would not write. The chunk may still be beyond our limit.
Result<ChecksumLayout> DecodeChecksumHeader(const ChecksumHeader& header);

// The length of the checksum file of a block.
uint64_t ChecksumFileBytes(ChecksumLayout layout, uint64_t block_bytes);

// Pass the checksum of a chunk's earlier bytes as `so_far` to continue it. Not for kNone.
uint32_t ChunkChecksum(ChecksumLayout::Type type, ByteView bytes, uint32_t so_far = 0);

// Works out the checksums of a block whose bytes come in order, in pieces of any length.
class ChunkChecksummer {
 public:
  ChunkChecksummer(ChecksumLayout layout, uint64_t block_bytes)
      : layout_(layout), block_bytes_(block_bytes) {}

  // The checksums of the chunks that `bytes` completes, as stored. Valid until the next call.
  ByteView Add(ByteView bytes);
  uint32_t latest() const { return checksum_; }

 private:
  ChecksumLayout layout_;
  uint64_t block_bytes_;
  uint64_t offset_ = 0;
  uint32_t checksum_ = 0;  // Of the latest chunk, as far as it has come.
  std::vector<uint8_t> completed_;
};

}  // namespace stripeline
