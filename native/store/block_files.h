// A block as two files: its bytes, and a checksum file in the layout of HDFS's `.meta`.
#pragma once

#include <memory>
#include <string>

#include "base/file.h"
#include "store/store.h"

namespace stripeline {

struct BlockFiles {
  Fd data;
  Fd meta;
  std::string volume;
  bool keep_pages = false;  // For a client, who may well read them again.
  // For bulk writes, where filling the page cache would be most of the cost. Each Append then waits
  // for the disk.
  bool write_uncached = false;
};

// Whoever gave out the files. Destroying it gives them back, and removes a block not sealed.
class FileLease {
 public:
  virtual ~FileLease() = default;

  // Hears of each kCorrupt or kDisk error, before the caller does.
  virtual void OnDamage(const Error& /*error*/) {}
  // Installs a staged block whose files are durable. `last_checksum` is its last chunk's, as
  // stored.
  virtual Status Seal(ByteView /*last_checksum*/) { return {}; }
};

// Checks the header, and both files' lengths against `block_bytes`. Pages that the reads bring into
// the page cache are dropped again unless `keep_pages`; those that were there already stay.
Result<std::unique_ptr<BlockReader>> ReadBlockFiles(BlockFiles files, uint64_t block_bytes,
                                                    std::unique_ptr<FileLease> lease);

// Writes into two empty files. Writeback starts as bytes arrive, so that Sync has little left to
// wait for, and written pages are dropped from the page cache.
std::unique_ptr<StagedBlock> WriteBlockFiles(BlockFiles files, uint64_t block_bytes,
                                             std::unique_ptr<FileLease> lease);

}  // namespace stripeline
