#pragma once

#include "volume/disk/sealed_record.h"

namespace stripeline::volume {

// Whole pages, with a checksum for each.
struct Pages {
  Patch bytes;
  std::vector<uint32_t> checksums;
};

// 0 for a page of zeros and for no other, so that holes are sound.
uint32_t PageChecksum(ByteView page);

// A member's blocks, in one sparse file: a SealedRecord, a big-endian checksum for each page, and
// from the next page boundary on, the pages. Its calls block.
class ShardFile {
 public:
  ShardFile(File& file, uint64_t shard_bytes);

  // Gives a new file its size.
  Status Format();

  // Adds to `damaged` the pages that cannot be read or fail their checksums.
  Pages Load(const Extents& pages, Extents& damaged) const;
  // Leaves out the pages of zeros.
  Patch Read(const Extents& extents, Extents& damaged) const;
  Result<std::vector<uint32_t>> LoadChecksums(const Extents& pages) const;
  // Only zeros lie between `offset` and the result, which starts a page.
  uint64_t NextData(uint64_t offset) const;

  // The pages as they will be once `delta` is added, with room reserved for them. Damaged ones stay
  // damaged.
  Result<Pages> Add(const Patch& delta, std::vector<uint32_t>& old_checksums, Extents& damaged);
  // The pages that must change for `range` to hold `wanted`, and to be damaged in `lost`.
  Pages Differences(const Extents& range, const Patch& wanted, const Extents& lost) const;
  Status Reserve(const Extents& pages);
  Status Store(const Pages& pages);
  Status WriteBack(Extent range) {
    return file_.WriteBack({pages_at_ + range.offset, range.bytes});
  }

 private:
  uint64_t ChecksumAt(uint64_t offset) const;
  Extents WithoutHoles(const Extents& pages) const;

  File& file_;
  const uint64_t shard_bytes_;
  const uint64_t pages_at_;
};

}  // namespace stripeline::volume
