// Blocks as an operator names them on a command line.
#pragma once

#include "cli/rebuild/rebuild.h"

namespace stripeline::cli {

// From a bare number, or from text that has "blk_ID".
std::optional<int64_t> BlockIdIn(std::string_view typed);

// Each word is INDEX=FILE.
Result<std::map<int, std::string>> ParseInputs(const std::vector<std::string>& words,
                                               const Code& code);

// Each word is INDEX=ID.VERSION.
Result<std::map<int, ChunkName>> ParseChunkNames(const std::vector<std::string>& words);

}  // namespace stripeline::cli
