#pragma once

#include <map>

#include "update/extents.h"

namespace stripeline::update {

// For each byte of a block, the latest write that is still in a log. Writes are ordered by their
// sequence numbers and may arrive in any order, or twice. `Place` says where a write's bytes are.
template <typename Place>
class WriteIndex {
 public:
  struct Piece {
    Extent extent;
    uint64_t sequence = 0;
    Place place;
  };
  using Pieces = std::vector<Piece>;

  // Takes the bytes that no later write covers.
  void Put(const Piece& write) {
    if (write.sequence <= committed_) return;
    for (const Extent gap : Outside(write.extent, write.sequence + 1)) {
      SplitAt(gap.offset);
      SplitAt(gap.end());
      auto next = pieces_.lower_bound(gap.offset);
      while (next != pieces_.end() && next->first < gap.end()) next = Erase(next);
      pieces_.emplace_hint(next, gap.offset, Piece{gap, write.sequence, write.place});
      bytes_ += gap.bytes;
    }
  }

  // Forgets the writes up to `sequence`, and ignores them from now on.
  void Commit(uint64_t sequence) {
    if (sequence <= committed_) return;
    committed_ = sequence;
    for (auto each = pieces_.begin(); each != pieces_.end();) {
      each = each->second.sequence <= sequence ? Erase(each) : std::next(each);
    }
  }

  // In order of offset, cut to `window`, and at most `limit` of them.
  Pieces Within(Extent window, size_t limit = SIZE_MAX) const {
    Pieces found;
    for (auto each = FirstEndingAfter(window.offset);
         each != pieces_.end() && each->first < window.end() && found.size() < limit; ++each) {
      found.push_back(each->second);
      found.back().extent = Overlap(each->second.extent, window);
    }
    return found;
  }

  // The parts of `window` that no write from `sequence` on covers.
  Extents Outside(Extent window, uint64_t sequence) const {
    Extents gaps;
    uint64_t begin = window.offset;
    for (auto each = FirstEndingAfter(begin); each != pieces_.end() && each->first < window.end();
         ++each) {
      if (each->second.sequence < sequence) continue;
      if (each->first > begin) gaps.push_back({begin, each->first - begin});
      begin = each->second.extent.end();
    }
    if (begin < window.end()) gaps.push_back({begin, window.end() - begin});
    return gaps;
  }

  // By offset.
  const std::map<uint64_t, Piece>& pieces() const { return pieces_; }
  bool empty() const { return pieces_.empty(); }
  uint64_t bytes() const { return bytes_; }

 private:
  using Map = std::map<uint64_t, Piece>;

  typename Map::const_iterator FirstEndingAfter(uint64_t offset) const {
    const auto next = pieces_.upper_bound(offset);
    const bool covered = next != pieces_.begin() && std::prev(next)->second.extent.end() > offset;
    return covered ? std::prev(next) : next;
  }

  void SplitAt(uint64_t offset) {
    const auto holder = FirstEndingAfter(offset);
    if (holder == pieces_.end() || holder->first >= offset) return;
    Piece rest = holder->second;
    rest.extent = {offset, rest.extent.end() - offset};
    pieces_.at(holder->first).extent.bytes -= rest.extent.bytes;
    pieces_.emplace(offset, std::move(rest));
  }

  typename Map::iterator Erase(typename Map::iterator piece) {
    bytes_ -= piece->second.extent.bytes;
    return pieces_.erase(piece);
  }

  Map pieces_;
  uint64_t bytes_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace stripeline::update
