#include "coding/stripe.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace stripeline {
namespace {

constexpr uint64_t kMaxCellBytes = kGiB;
constexpr uint64_t kMaxDataBytes = uint64_t{1} << 50;

// The rows of `indices`, without the columns of data blocks that are known to be zero.
Result<Matrix> RowsOverStoredData(const Stripe& stripe, const Indices& indices) {
  const Code& code = stripe.code();
  int stored = 0;
  while (stored < code.data_units() && stripe.Stores(stored)) ++stored;

  Matrix rows;
  for (const int index : indices) {
    if (index < 0 || index >= code.units()) {
      return MakeError(ErrorCode::kInvalidArgument, "{} has blocks 0 to {}, but no block {}",
                       code.name(), code.units() - 1, index);
    }
    rows.emplace_back(code.row(index).begin(), code.row(index).begin() + stored);
  }
  return rows;
}

}  // namespace

Stripe::Stripe(Code code, uint64_t cell_bytes, uint64_t data_bytes)
    : code_(std::move(code)), cell_bytes_(cell_bytes), data_bytes_(data_bytes) {}

Result<Stripe> Stripe::Make(Code code, uint64_t cell_bytes, uint64_t data_bytes) {
  if (cell_bytes == 0 || cell_bytes > kMaxCellBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a cell must have 1 byte to 1 GiB, not {} bytes",
                     cell_bytes);
  }
  if (data_bytes == 0 || data_bytes > kMaxDataBytes) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a group must have 1 byte to 1 PiB of data, not {} bytes", data_bytes);
  }
  return Stripe(std::move(code), cell_bytes, data_bytes);
}

uint64_t Stripe::BlockBytes(int index) const {
  if (index < 0 || index >= code_.units()) return 0;
  const uint64_t row_bytes = cell_bytes_ * code_.data_units();
  const uint64_t last_row_bytes = data_bytes_ % row_bytes;
  // Parity is as long as block 0.
  const uint64_t cell_start = index < code_.data_units() ? cell_bytes_ * index : 0;
  const uint64_t last_cell_bytes =
      std::clamp(last_row_bytes, cell_start, cell_start + cell_bytes_) - cell_start;
  return data_bytes_ / row_bytes * cell_bytes_ + last_cell_bytes;
}

bool Stripe::Stores(int index) const { return BlockBytes(index) > 0; }

Result<Matrix> Stripe::Decoder(const Indices& sources, const Indices& wanted) const {
  SL_ASSIGN(const Matrix source_rows, RowsOverStoredData(*this, sources));
  SL_ASSIGN(const Matrix wanted_rows, RowsOverStoredData(*this, wanted));
  Result<Matrix> decoder = SolveCombination(source_rows, wanted_rows);
  if (decoder.ok()) return decoder;
  return MakeError(ErrorCode::kUnrecoverable,
                   "blocks [{}] of {} are too few to rebuild [{}]; more blocks must be found",
                   fmt::join(sources, ", "), code_.name(), fmt::join(wanted, ", "));
}

Result<Indices> Stripe::ChooseSources(const Indices& candidates, const Indices& wanted) const {
  // The decoder draws on the earliest independent candidates, and on those in only one way.
  SL_ASSIGN(const Matrix decoder, Decoder(candidates, wanted));
  Indices sources;
  for (size_t column = 0; column < candidates.size(); ++column) {
    const auto uses_column = [column](const Row& row) { return row[column] != 0; };
    if (std::any_of(decoder.begin(), decoder.end(), uses_column)) {
      sources.push_back(candidates[column]);
    }
  }
  return sources;
}

}  // namespace stripeline
