// A member's redo log for one batch: the pages as they will be, so that applying them twice does no
// harm. For a parity, this is the parity log. The calls block.
//
//   u8 version (1)   u8 1 once the rest is synced   2 zeros
//   u32 length and u32 CRC32C of a Staged   that Staged   the pages
#pragma once

#include "volume/disk/shard_file.h"

namespace stripeline::volume {

struct StagedBatch {
  Batch batch;
  Pages pages;
  std::vector<uint32_t> old_checksums;
  bool lost = false;  // It was whole once, but its pages are damaged.
};

Status SaveBatch(File& file, const StagedBatch& staged);
// kCorrupt if it is torn or empty; kProtocol if a later release wrote it.
Result<StagedBatch> LoadBatch(File& file);

}  // namespace stripeline::volume
