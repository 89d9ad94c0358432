// A store knows one on-disk format. Nothing else does.
//
// Every call here, destructors included, may block on a disk. One object serves one thread at a
// time; a Store itself serves any number.
#pragma once

#include <memory>
#include <string>

#include "base/block_ref.h"
#include "base/bytes.h"
#include "base/result.h"

namespace stripeline {

// How a block's bytes are checksummed. A rebuilt block takes its sources' layout.
struct ChecksumLayout {
  enum class Type : uint8_t { kNone = 0, kCrc32 = 1, kCrc32c = 2 };  // HDFS's numbers.

  Type type = Type::kCrc32c;
  uint32_t chunk_bytes = 512;

  bool operator==(const ChecksumLayout&) const = default;
};

class BlockReader {
 public:
  virtual ~BlockReader() = default;

  // Names the disk, so that its I/O can share one queue.
  virtual const std::string& volume() const = 0;
  virtual ChecksumLayout layout() const = 0;

  // Fills `out` from a range inside the block, at any alignment. Every byte has been checked
  // against its stored checksum; kCorrupt names the first chunk that disagrees.
  virtual Status Read(uint64_t offset, MutableByteView out) = 0;

  // Read, for a block that was in memory when it was opened. This call alone never blocks. False if
  // it would have to, or if anything is wrong: Read then does the work, or names the fault.
  virtual bool ReadFromMemory(uint64_t /*offset*/, MutableByteView /*out*/) { return false; }

  // Fills `out` from the stored checksums: four bytes for each chunk, big-endian.
  virtual Status ReadChecksums(uint64_t /*offset*/, MutableByteView /*out*/) {
    return MakeError(ErrorCode::kNotFound, "this store does not show its checksums");
  }

  // Lets go of the block, unless that could block as the destructor may. After true, only the
  // destructor is left, and it does not block either.
  virtual bool CloseAtOnce() { return false; }
};

// A block that nobody can see until it is sealed. Destroying it unsealed removes it.
class StagedBlock {
 public:
  virtual ~StagedBlock() = default;

  virtual const std::string& volume() const = 0;

  // Call once, before the first Append.
  virtual Status Begin(ChecksumLayout layout) = 0;
  // Any length will do, but large ones are best.
  virtual Status Append(ByteView bytes) = 0;
  // Sets where the next Append goes. Both that place and the present one must lie between two
  // chunks, or at the end. The caller sees to it that no byte is written twice.
  virtual Status Seek(uint64_t offset) = 0;
  // Makes bytes and checksums durable. Fails unless exactly the block's length was appended.
  virtual Status Sync() = 0;
  // Installs the block, never over another. Fails unless Sync succeeded.
  virtual Status Seal() = 0;
};

class Store {
 public:
  virtual ~Store() = default;

  // kNotFound if no finished block has this id, generation and length. kCorrupt if its checksum
  // file is malformed, or the files are shorter than the store's own records say.
  virtual Result<std::unique_ptr<BlockReader>> Open(const BlockRef& block) = 0;

  // Open, for a client who shows `token`. A store that has tokens refuses a bad one before it looks
  // for the block.
  virtual Result<std::unique_ptr<BlockReader>> OpenForClient(const BlockRef& block,
                                                             const std::string& /*token*/) {
    return Open(block);
  }

  // kAlreadyExists if the finished block is here. kBusy if someone else is staging it.
  virtual Result<std::unique_ptr<StagedBlock>> Stage(const BlockRef& block,
                                                     const Placement& placement) = 0;

  // Open and Stage, for a client who archives a file. Tokens count as in OpenForClient.
  virtual Result<std::unique_ptr<BlockReader>> OpenForWriter(const BlockRef& block,
                                                             const std::string& /*token*/) {
    return Open(block);
  }
  virtual Result<std::unique_ptr<StagedBlock>> StageForWriter(const BlockRef& block,
                                                              const Placement& placement,
                                                              const std::string& /*token*/) {
    return Stage(block, placement);
  }

  // StageForWriter, for a block that shares the files of `base`. It is whole and synced at once,
  // and takes only Seal. kUnavailable if the bytes must be copied instead.
  virtual Result<std::unique_ptr<StagedBlock>> LinkForWriter(const BlockRef& /*block*/,
                                                             const Placement& /*placement*/,
                                                             const std::string& /*token*/,
                                                             const BlockRef& /*base*/,
                                                             const std::string& /*base_token*/) {
    return MakeError(ErrorCode::kUnavailable, "this store does not link blocks");
  }
};

}  // namespace stripeline
