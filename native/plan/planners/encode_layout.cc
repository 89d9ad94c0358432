#include "plan/planners/encode_layout.h"

#include <algorithm>
#include <set>

namespace stripeline {

EncodeLayout::EncodeLayout(const EncodeTask& task)
    : task_(task),
      cell_bytes_(task.group.stripe.cell_bytes()),
      stripe_bytes_(cell_bytes_ * task.group.stripe.code().data_units()),
      starts_{0} {
  uint64_t joined_bytes = 0;
  for (const ReplicatedBlock& source : task.sources) {
    joined_bytes += source.block.bytes;
    starts_.push_back(std::min(joined_bytes - task.skipped_bytes, task.group.stripe.data_bytes()));
  }
}

uint64_t EncodeLayout::RowsBefore(int index, uint64_t bytes) const {
  const uint64_t cell_start = index * cell_bytes_;
  return bytes / stripe_bytes_ * cell_bytes_ +
         std::clamp(bytes % stripe_bytes_, cell_start, cell_start + cell_bytes_) - cell_start;
}

std::vector<EncodeLayout::Piece> EncodeLayout::PiecesOf(int index, Rows rows) const {
  std::vector<Piece> pieces;
  for (size_t source = 0; source < task_.sources.size(); ++source) {
    const Rows part{std::max(rows.begin, RowsBefore(index, starts_[source])),
                    std::min(rows.end, RowsBefore(index, starts_[source + 1]))};
    if (part.begin < part.end) pieces.push_back({source, part, InSource(index, part, source)});
  }
  return pieces;
}

// The rest of a cell, whole cells, and the start of one.
Ranges EncodeLayout::InSource(int index, Rows rows, size_t source) const {
  Ranges ranges;
  for (uint64_t row = rows.begin; row < rows.end;) {
    const uint64_t in_cell = row % cell_bytes_;
    const uint64_t in_group = row / cell_bytes_ * stripe_bytes_ + index * cell_bytes_ + in_cell;
    Extent extent{.offset = in_group - starts_[source] + (source == 0 ? task_.skipped_bytes : 0),
                  .bytes = std::min(cell_bytes_ - in_cell, rows.end - row)};
    if (extent.bytes == cell_bytes_) extent.count = (rows.end - row) / cell_bytes_;
    if (extent.count > 1) extent.stride = stripe_bytes_;
    row += extent.bytes * extent.count;
    ranges.push_back(extent);
  }
  return ranges;
}

size_t EncodeLayout::MainSource(Rows rows) const {
  std::vector<uint64_t> bytes(task_.sources.size());
  for (int index = 0; index < task_.group.stripe.code().data_units(); ++index) {
    for (const Piece& piece : PiecesOf(index, rows))
      bytes[piece.source] += TotalBytes(piece.in_source);
  }
  return std::ranges::max_element(bytes) - bytes.begin();
}

std::vector<Rows> EncodeLayout::Segments() const {
  const uint64_t end = task_.group.stripe.BlockBytes(0);
  std::set<uint64_t> cuts{end};
  for (size_t source = 1; source < task_.sources.size(); ++source) {
    const uint64_t stripe_start = starts_[source] / stripe_bytes_ * cell_bytes_;
    cuts.insert({stripe_start, std::min(stripe_start + cell_bytes_, end)});
  }
  cuts.erase(0);
  std::vector<Rows> segments;
  size_t last_source = task_.sources.size();
  for (const uint64_t cut : cuts) {
    const Rows rows{segments.empty() ? 0 : segments.back().end, cut};
    const size_t source = MainSource(rows);
    if (source != last_source) segments.push_back(rows);
    segments.back().end = cut;
    last_source = source;
  }
  return segments;
}

}  // namespace stripeline
