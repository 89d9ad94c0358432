#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "store/store.h"

namespace stripeline::cli {

// A surviving block that an operator named. Its errors name the file and a remedy.
class InputBlock {
 public:
  // The file must have exactly `bytes` bytes. Its checksum file is `path.meta`, or else HDFS's
  // `path_STAMP.meta` with the highest stamp, if there is either.
  static Result<InputBlock> Open(int index, const std::string& path, uint64_t bytes);

  // Empty if it has no checksum file.
  std::optional<ChecksumLayout> layout() const;
  // Whether `path` leads to its block or its checksum file.
  bool Occupies(const std::string& path) const;

  // Fills `out`, with zeros past the block's end.
  Status Read(uint64_t offset, MutableByteView out);

 private:
  InputBlock(int index, std::string path, uint64_t bytes);

  Status OpenFiles();
  Error Explain(const Error& error) const;

  int index_;
  std::string path_;
  uint64_t bytes_;
  std::string meta_path_;
  // One of the two is set.
  std::unique_ptr<BlockReader> checked_;
  Fd unchecked_;
};

}  // namespace stripeline::cli
