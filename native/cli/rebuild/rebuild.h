// Rebuilds the missing blocks of one group from local files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/rebuild/input_block.h"
#include "coding/stripe.h"
#include "store/store.h"

namespace stripeline::cli {

struct ChunkName {
  int64_t id = 0;
  uint64_t version = 0;
};

struct RebuildRequest {
  Stripe stripe;
  BlockFormat format = BlockFormat::kHdfs;
  std::map<int, std::string> input_paths;  // By block index, each within the code's range.
  std::string out_folder;
  // Each overrides the layout of the inputs' checksum files.
  std::optional<ChecksumLayout::Type> checksum_type;
  std::optional<uint32_t> chunk_bytes;
  std::map<int, ChunkName> chunk_names;  // Those that should also be written as QFS chunk files.
};

struct RebuiltBlock {
  int index = 0;
  std::string path;
  uint64_t bytes = 0;
  std::string companion_path;  // Of its checksum file or its QFS chunk file, if it has one.
};

struct RebuildReport {
  std::vector<RebuiltBlock> rebuilt;
  Indices sources;
  Indices spares;  // Each equals, byte for byte, what the sources make of it.
  Indices without_checksums;
};

// Reads each input once, in bounded memory. After a failure, none of its output remains.
Result<RebuildReport> Rebuild(const RebuildRequest& request);

}  // namespace stripeline::cli
