#pragma once

#include <vector>

#include "plan/encode.h"

namespace stripeline {

// Offsets of a group's blocks, from `begin` up to `end`.
struct Rows {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// Where the bytes of a valid task's data blocks lie in its sources.
class EncodeLayout {
 public:
  // A run of one data block that lies in one source.
  struct Piece {
    size_t source = 0;
    Rows rows;
    Ranges in_source;
  };

  explicit EncodeLayout(const EncodeTask& task);

  // In order. They cover as much of `rows` as data block `index` has.
  std::vector<Piece> PiecesOf(int index, Rows rows) const;
  // The source that has the most of the data in `rows`, which must have some.
  size_t MainSource(Rows rows) const;
  // Cuts the group into runs of whole stripes that have one main source each.
  std::vector<Rows> Segments() const;

 private:
  // How many of the group's first `bytes` bytes fall to data block `index`.
  uint64_t RowsBefore(int index, uint64_t bytes) const;
  Ranges InSource(int index, Rows rows, size_t source) const;

  const EncodeTask& task_;
  const uint64_t cell_bytes_;
  const uint64_t stripe_bytes_;
  std::vector<uint64_t> starts_;  // Of each source in the group's data, and then its end.
};

}  // namespace stripeline
