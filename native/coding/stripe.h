#pragma once

#include <cstdint>
#include <vector>

#include "coding/code.h"

namespace stripeline {

using Indices = std::vector<int>;

// The shape of one block group: `data_bytes` dealt over the code's data blocks in cells. Shorter
// blocks count as zero-padded, and blocks of no bytes do not exist, so they are known to be zero.
// A parity is as long as the longest data block in it.
class Stripe {
 public:
  // kInvalidArgument for a size of zero, a cell over 1 GiB or data over 1 PiB.
  static Result<Stripe> Make(Code code, uint64_t cell_bytes, uint64_t data_bytes);
  // The shape of whole blocks that are coded as they lie: the first data blocks have these lengths,
  // in any order of size. The cell is the longest. The code must have no local groups.
  static Result<Stripe> OfBlocks(Code code, std::vector<uint64_t> data_block_bytes);

  const Code& code() const { return code_; }
  uint64_t cell_bytes() const { return cell_bytes_; }
  uint64_t data_bytes() const { return data_bytes_; }

  uint64_t BlockBytes(int index) const;
  // Whether `index` is in range and its block has any bytes.
  bool Stores(int index) const;

  // How many data blocks have bytes. No repair needs more sources.
  int stored_data_units() const;
  // Whether any stored_data_units() of the stored blocks determine all others, and no fewer
  // determine any. If not, only ChooseSources can tell which sets serve.
  bool IsMds() const;

  // The coefficients that give each wanted block (a row) from `sources` (the columns).
  // kUnrecoverable, naming both lists, if the sources do not determine them.
  Result<Matrix> Decoder(const Indices& sources, const Indices& wanted) const;

  // The earliest `candidates` that determine `wanted`, in their order, with none to spare.
  // Local groups come before that order, where they do with fewer blocks.
  Result<Indices> ChooseSources(const Indices& candidates, const Indices& wanted) const;

 private:
  Stripe(Code code, uint64_t cell_bytes, uint64_t data_bytes);

  Code code_;
  uint64_t cell_bytes_;
  uint64_t data_bytes_;
  std::vector<uint64_t> data_block_bytes_;  // Only of whole blocks.
};

}  // namespace stripeline
