#pragma once

#include <memory>

#include "store/store.h"

namespace stripeline {

// Lets several writers fill one staged block at once, each on any thread.
class BlockParts {
 public:
  BlockParts(std::unique_ptr<StagedBlock> block, uint64_t block_bytes);

  // The part that starts at `offset`. The Sync that finds the block whole syncs all of it, and the
  // first Seal installs it. The block lives as long as any part does.
  std::unique_ptr<StagedBlock> PartAt(uint64_t offset) const;

 private:
  struct Whole;
  class Part;

  std::shared_ptr<Whole> whole_;
};

}  // namespace stripeline
