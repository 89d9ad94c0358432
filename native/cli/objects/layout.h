#pragma once

#include "base/buffer.h"
#include "coding/stripe.h"
#include "wire/objects.h"

namespace stripeline::cli {

// How an object is cut into groups and blocks.
class Layout {
 public:
  static constexpr uint64_t kMaxBlockBytes = 256 * kMiB;
  static constexpr uint64_t kMaxGroupBytes = 2 * kGiB;  // With parity. A command holds one group.
  static constexpr int kMaxBlocks = 1 << 18;            // Keeps a manifest near 1 MiB.

  // kInvalidArgument, naming the limit, for sizes that do not fit.
  static Result<Layout> Make(Code code, uint64_t cell_bytes, uint64_t block_bytes);
  // Also checks that the manifest has a checksum for each block.
  static Result<Layout> Of(const wire::Manifest& manifest);

  const Code& code() const { return code_; }
  uint64_t cell_bytes() const { return cell_bytes_; }
  uint64_t block_bytes() const { return block_bytes_; }
  uint64_t group_data_bytes() const { return block_bytes_ * code_.data_units(); }
  uint64_t GroupsFor(uint64_t object_bytes) const;

 private:
  Layout(Code code, uint64_t cell_bytes, uint64_t block_bytes)
      : code_(std::move(code)), cell_bytes_(cell_bytes), block_bytes_(block_bytes) {}

  Code code_;
  uint64_t cell_bytes_;
  uint64_t block_bytes_;
};

// One group of an object.
class ObjectGroup {
 public:
  // `manifest` reaches at least into the group, and outlives it.
  ObjectGroup(const wire::Manifest& manifest, const Layout& layout, uint64_t number);

  uint64_t number() const { return number_; }
  const Stripe& stripe() const { return stripe_; }
  // The blocks that have bytes, and those among them that are data.
  Indices Stored() const;
  Indices StoredData() const;

  int BlockId(int index) const;
  wire::ObjectBlock Block(int index) const;
  uint32_t Checksum(int index) const { return manifest_.block_crc32cs(BlockId(index)); }
  wire::Group Encode() const;

 private:
  const wire::Manifest& manifest_;
  uint64_t number_;
  Stripe stripe_;
};

// The blocks of one group at a time, in memory.
class GroupBuffer {
 public:
  explicit GroupBuffer(const Layout& layout);

  // Where the group's data from `offset` on belongs, as far as the end of its cell.
  MutableByteView CellAt(uint64_t offset) const;
  MutableByteView Block(const Stripe& stripe, int index) const;
  // Fills the `wanted` blocks from `sources`.
  Status Compute(const Stripe& stripe, const Indices& sources, const Indices& wanted) const;

 private:
  Layout layout_;
  Buffer bytes_;
};

}  // namespace stripeline::cli
