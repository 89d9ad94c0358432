#include "volume/group/eviction.h"

namespace stripeline::volume {

SlotLimits::SlotLimits(const Geometry& geometry, const Settings& settings)
    : most_batch_bytes(kMaxBatchBytes / geometry.data_slots()) {
  const Spec& spec = geometry.spec();
  keep_bytes = spec.budget_bytes() / spec.groups() / geometry.data_slots();
  const uint64_t batch_bytes =
      std::min(std::max(keep_bytes, settings.least_batch_bytes), most_batch_bytes);
  due_bytes = keep_bytes + batch_bytes;
  full_bytes = due_bytes + batch_bytes;
  dirty_stripes = std::max<uint64_t>(spec.max_dirty_stripes() / spec.groups(), 1);
}

Eviction ChooseEviction(const LogCopy::Index& index, const EvictionGoal& goal) {
  using Piece = LogCopy::Index::Piece;
  std::vector<const Piece*> oldest_first;
  for (const auto& [offset, piece] : index.pieces()) {
    if (piece.sequence <= goal.at_most) oldest_first.push_back(&piece);
  }
  std::ranges::sort(oldest_first, {}, &Piece::sequence);

  Eviction eviction;
  uint64_t left_bytes = index.bytes();
  uint64_t page_bytes = 0;
  for (auto next = oldest_first.begin(); next != oldest_first.end();) {
    const uint64_t sequence = (*next)->sequence;
    if (left_bytes <= goal.keep_bytes && sequence > goal.at_least) break;
    for (; next != oldest_first.end() && (*next)->sequence == sequence; ++next) {
      const Extent extent = (*next)->extent;
      left_bytes -= extent.bytes;
      page_bytes += ((extent.end() - 1) / kPageBytes - extent.offset / kPageBytes + 1) * kPageBytes;
    }
    if (page_bytes > goal.most_batch_bytes && eviction.cut != 0) break;
    eviction.cut = sequence;
  }
  for (const auto& [offset, piece] : index.pieces()) {
    if (piece.sequence <= eviction.cut) eviction.pieces.push_back(piece);
  }
  return eviction;
}

uint64_t CountDirtyStripes(const Geometry& geometry, const LogCopy::Index& index) {
  uint64_t count = 0;
  uint64_t clean_from = 0;
  for (const auto& [offset, piece] : index.pieces()) {
    if (offset < clean_from) continue;
    ++count;
    clean_from = geometry.Block(geometry.StripeAt(offset)).end();
  }
  return count;
}

Mask DirtyRegions(const Geometry& geometry, const LogCopy::Index& index) {
  Mask regions = 0;
  for (int region = 0; region < Geometry::kRegions; ++region) {
    const Extent extent = geometry.Region(region);
    if (extent.bytes > 0 && !index.Within(extent, 1).empty()) regions |= Bit(region);
  }
  return regions;
}

}  // namespace stripeline::volume
