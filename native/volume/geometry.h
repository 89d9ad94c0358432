#pragma once

#include "coding/code.h"
#include "update/volume_layout.h"
#include "volume/messages.h"

namespace stripeline::volume {

// What follows from a volume's spec.
class Geometry {
 public:
  static constexpr int kRegions = 64;
  static constexpr int kMaxSlots = 64;
  static constexpr uint32_t kMaxGroups = 64;
  static constexpr uint64_t kMaxVolumeBytes = 64 * 1024 * kGiB;
  static constexpr uint64_t kMaxBlockBytes = 4 * kMiB;

  // kInvalidArgument, with the remedy, for a spec that cannot work.
  static Result<Geometry> Of(const Spec& spec);

  const Spec& spec() const { return spec_; }
  const Code& code() const { return code_; }
  int data_slots() const { return code_.data_units(); }
  int slots() const { return code_.units(); }
  int majority() const { return slots() / 2 + 1; }
  Mask data_mask() const { return FirstBits(data_slots()); }
  Mask parity_mask() const { return FirstBits(slots()) & ~data_mask(); }
  update::VolumeLayout layout() const;

  uint64_t shard_bytes() const { return shard_bytes_; }
  uint64_t StripeAt(uint64_t offset) const { return offset / spec_.block_bytes(); }
  Extent Block(uint64_t stripe) const {
    return {stripe * spec_.block_bytes(), spec_.block_bytes()};
  }
  // The last ones may be empty.
  Extent Region(int number) const;
  Mask RegionsOf(const Extents& extents) const;

  // kProtocol unless `config` has this volume's shape.
  Status Check(const Config& config) const;
  Status Check(const Progress& progress) const;
  Status Check(const Batch& batch) const;

 private:
  Geometry(Spec spec, Code code);

  Spec spec_;
  Code code_;
  uint64_t shard_bytes_;
  uint64_t region_bytes_;
};

// kInvalidArgument unless `name` can be a file's name, and is printable UTF-8.
Status CheckVolumeName(std::string_view name);

}  // namespace stripeline::volume
