#pragma once

#include <string>
#include <vector>

#include "base/block_ref.h"
#include "base/file.h"

namespace stripeline::qfs {

struct ChunkFile {
  Fd file;
  std::string folder;
};

// Opens a stable chunk for reading. Those being written lie in a subfolder, and are not found.
Result<ChunkFile> OpenChunkFile(const std::vector<std::string>& folders, const BlockRef& chunk);

}  // namespace stripeline::qfs
