// Calls on chunkservers. Errors are as Connection's.
#pragma once

#include <string>
#include <vector>

#include "qfs/connection.h"
#include "qfs/striping.h"

namespace stripeline::qfs {

// An Adler-32 for each 64 KiB of `bytes`, as a reply to READ has them.
std::vector<uint32_t> ChecksumsOfRead(ByteView bytes);

// From the first replica that answers.
Result<uint64_t> ChunkBytes(const Chunk& chunk, Millis patience);
// kInvalidArgument if one of the group's chunks has another length than its stripe's, which is so
// in a sparse file. Those that are lost, or whose server gives no answer, are passed over.
Status CheckLengths(const ChunkGroup& group, Millis patience);

// Fills `out`, from the first replica that can. Even for no bytes, one must have the chunk.
Status ReadChunk(const Chunk& chunk, uint64_t offset, MutableByteView out, Millis patience);

// The stored checksums, one for each 64 KiB of the chunk. With `scrub`, the server first reads all
// of it against them, and reports it to the metaserver if it is corrupt.
Result<std::vector<uint32_t>> StoredChecksums(Connection& server, int64_t chunk, bool scrub);

// Writes to all replicas of a chunk that Metaserver::Allocate has just given.
class ChunkWriter {
 public:
  static Result<ChunkWriter> Open(Chunk chunk, Millis patience);

  Status Write(uint64_t offset, ByteView bytes);
  // The chunk becomes stable soon after. Without it, that takes up to five minutes.
  Status Close();

 private:
  ChunkWriter(Chunk chunk, Millis patience);
  Message Request(std::string_view name) const;

  Chunk chunk_;
  Connection master_;
  std::string servers_;  // With each one's write id, once there are any.
};

}  // namespace stripeline::qfs
