#pragma once

#include <memory>
#include <string>

#include "store/store.h"

namespace stripeline {

// Blocks as ordinary files: `root/POOL/ID_GENERATION` and `root/POOL/ID_GENERATION.meta`.
// Creates `root`, and removes what an earlier process left staged. One process uses it at a time.
Result<std::unique_ptr<Store>> OpenPlainStore(const std::string& root);

}  // namespace stripeline
