#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "store/qfs_chunk.h"
#include "store/store.h"

namespace stripeline::cli {

enum class BlockFormat { kHdfs, kQfs, kCeph };

// A surviving block that an operator named. Its errors name the file and a remedy.
class InputBlock {
 public:
  // The block must have exactly `bytes` bytes. For HDFS, its checksum file is `path.meta`, or else
  // `path_STAMP.meta` with the highest stamp, if there is either. For QFS, the file is a chunk, or
  // only its bytes.
  static Result<InputBlock> Open(BlockFormat format, int index, const std::string& path,
                                 uint64_t bytes);

  bool has_checksums() const;
  const std::optional<QfsChunkHeader>& chunk() const { return chunk_; }

  // Empty if it has no checksum file.
  std::optional<ChecksumLayout> layout() const;
  // Whether `path` leads to its block or its checksum file.
  bool Occupies(const std::string& path) const;

  // Fills `out`, with zeros past the block's end.
  Status Read(uint64_t offset, MutableByteView out);

 private:
  InputBlock(int index, std::string path, uint64_t bytes);

  Status OpenFiles(BlockFormat format);
  Status OpenChunk(Fd file);
  Status CheckLength(uint64_t found_bytes) const;
  Error Explain(const Error& error) const;

  int index_;
  std::string path_;
  uint64_t bytes_;
  std::string meta_path_;
  std::optional<QfsChunkHeader> chunk_;
  // One of the two is set.
  std::unique_ptr<BlockReader> checked_;
  Fd unchecked_;
};

}  // namespace stripeline::cli
