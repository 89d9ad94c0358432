// How a QFS file is dealt over its chunks.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/address.h"
#include "coding/stripe.h"
#include "qfs/message.h"
#include "store/qfs_chunk.h"
#include "wire/task.pb.h"

namespace stripeline::qfs {

struct Chunk {
  uint64_t position = 0;  // Among all of its file's chunks, parities too.
  int64_t id = 0;
  int64_t version = 0;
  std::vector<Address> servers;  // None if it is lost.
};

// The code that QFS uses for this shape. Its Jerasure striper makes two parities as RAID-6.
Result<Code> CodeOfShape(int data_units, int parity_units);
// kInvalidArgument, naming the right one, for a code that no QFS file has.
Status CheckIsQfsCode(const Code& code);

// Of a file with parity. A group is k chunks of data and m of parity; a stride is a cell of each.
class Striping {
 public:
  static Result<Striping> Make(Code code, uint64_t cell_bytes);
  // From a file's attributes or a REPLICATE. Nothing if it has no parity, or of a kind unknown.
  static std::optional<Striping> Of(const Message& message);
  // To a CREATE.
  void AddTo(Message& message) const;

  const Code& code() const { return code_; }
  uint64_t cell_bytes() const { return cell_bytes_; }
  uint64_t stride_bytes() const { return cell_bytes_ * code_.data_units(); }
  uint64_t group_bytes() const { return kQfsChunkBytes * code_.data_units(); }

  // The lengths that the group's chunks have, unless it is sparse. An error past the file's end.
  Result<Stripe> StripeOf(uint64_t group, uint64_t file_bytes) const;

 private:
  Striping(Code code, uint64_t cell_bytes) : code_(std::move(code)), cell_bytes_(cell_bytes) {}

  Code code_;
  uint64_t cell_bytes_;
};

// One group, with the chunks that have bytes, by index.
struct ChunkGroup {
  int64_t file = 0;
  Stripe stripe;
  std::map<int, Chunk> chunks;

  // kInvalidArgument if the group is sparse, as far as the list shows.
  static Result<ChunkGroup> Make(int64_t file, Stripe stripe, std::vector<Chunk> listed);
  wire::Group ToWire() const;
};

}  // namespace stripeline::qfs
