#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/store.h"

namespace stripeline {

// Blocks as ordinary files: `root/POOL/ID_GENERATION` and `root/POOL/ID_GENERATION.meta`.
// Creates `root`, and removes what an earlier process left staged. One process uses it at a time.
Result<std::unique_ptr<Store>> OpenPlainStore(const std::string& root);

// For the process that has the store open. A pool or block that is absent is no error.
Result<std::vector<int64_t>> ListPlainBlocks(const std::string& root, const std::string& pool,
                                             uint64_t generation);
Status RemovePlainBlock(const std::string& root, const BlockRef& block);
Status RemovePlainPool(const std::string& root, const std::string& pool);

}  // namespace stripeline
