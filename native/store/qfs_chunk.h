// QFS's chunk files: a header of 16 KiB, with an Adler-32 for each 64 KiB, and then the bytes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/block_files.h"

namespace stripeline {

inline constexpr uint64_t kQfsHeaderBytes = 16 * kKiB;
inline constexpr uint64_t kQfsChunkBytes = 64 * kMiB;
inline constexpr uint64_t kQfsChecksumBlockBytes = 64 * kKiB;

struct QfsChunkHeader {
  int64_t file_system = 0;
  int64_t file = 0;
  int64_t id = 0;
  uint64_t version = 0;
  uint64_t bytes = 0;
  std::vector<uint32_t> checksums;  // One for each block that `bytes` reach. 0 marks a hole.

  // "FILE.ID.VERSION"
  std::string FileName() const;
};

// Whether the file begins as a chunk does, sound or not.
bool HasQfsChunkMagic(const Fd& file);

// kCorrupt unless the header is sound, and the file has the bytes that it counts.
Result<QfsChunkHeader> ReadQfsChunkHeader(const Fd& file);

// Reads `files.data`. kNotFound unless it is the chunk of this id, version and length.
Result<std::unique_ptr<BlockReader>> ReadQfsChunk(BlockFiles files, const BlockRef& chunk,
                                                  std::unique_ptr<FileLease> lease);

// Fills an empty file, as a chunkserver would, with the first `header.bytes` of `payload`. It works
// the checksums out.
Status WriteQfsChunk(const Fd& file, const QfsChunkHeader& header, const Fd& payload);

}  // namespace stripeline
