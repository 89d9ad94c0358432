#include "coding/stripe.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <numeric>
#include <optional>
#include <utility>

#include "base/bytes.h"

namespace stripeline {
namespace {

constexpr uint64_t kMaxCellBytes = kGiB;
constexpr uint64_t kMaxWholeBlockBytes = 1024 * kGiB;
constexpr uint64_t kMaxDataBytes = uint64_t{1} << 50;

int LongestDataBlockIn(const Code& code, int index) {
  if (index < code.data_units()) return index;
  const Row& row = code.row(index);
  return std::find_if(row.begin(), row.end(), [](uint8_t x) { return x != 0; }) - row.begin();
}

// The rows of `indices`, without the columns of data blocks that are known to be zero.
Result<Matrix> RowsOverStoredData(const Stripe& stripe, const Indices& indices) {
  const Code& code = stripe.code();
  const int stored = stripe.stored_data_units();
  Matrix rows;
  rows.reserve(indices.size());
  for (const int index : indices) {
    if (index < 0 || index >= code.units()) {
      return MakeError(ErrorCode::kInvalidArgument, "{} has blocks 0 to {}, but no block {}",
                       code.name(), code.units() - 1, index);
    }
    rows.emplace_back(code.row(index).begin(), code.row(index).begin() + stored);
  }
  return rows;
}

// The decoder draws on the earliest independent candidates, and on those in only one way.
Result<Indices> EarliestSources(const Stripe& stripe, const Indices& candidates,
                                const Indices& wanted) {
  SL_ASSIGN(const Matrix decoder, stripe.Decoder(candidates, wanted));
  Indices sources;
  for (size_t column = 0; column < candidates.size(); ++column) {
    const auto uses_column = [column](const Row& row) { return row[column] != 0; };
    if (std::any_of(decoder.begin(), decoder.end(), uses_column)) {
      sources.push_back(candidates[column]);
    }
  }
  return sources;
}

// EarliestSources without arithmetic, for the usual case of an MDS stripe: enough candidates, and
// no block that is empty or named twice.
std::optional<Indices> LeadingSources(const Stripe& stripe, const Indices& candidates,
                                      const Indices& wanted) {
  const int needed = stripe.stored_data_units();
  if (wanted.empty() || std::ssize(candidates) < needed) return std::nullopt;
  std::bitset<256> seen;
  for (const Indices* indices : {&candidates, &wanted}) {
    for (const int index : *indices) {
      if (!stripe.Stores(index) || seen[index]) return std::nullopt;
      seen[index] = true;
    }
  }
  return Indices(candidates.begin(), candidates.begin() + needed);
}

// The candidates that share a local group with a wanted block.
Indices GroupMates(const Code& code, Indices candidates, const Indices& wanted) {
  std::erase_if(candidates, [&](int candidate) {
    const std::optional<int> group = code.LocalGroupOf(candidate);
    return !group || std::none_of(wanted.begin(), wanted.end(),
                                  [&](int index) { return code.LocalGroupOf(index) == group; });
  });
  return candidates;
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

Result<Stripe> Stripe::OfBlocks(Code code, std::vector<uint64_t> data_block_bytes) {
  const auto is_odd = [](uint64_t bytes) { return bytes == 0 || bytes > kMaxWholeBlockBytes; };
  if (code.local_groups() > 0 || data_block_bytes.empty() ||
      std::ssize(data_block_bytes) > code.data_units() ||
      std::ranges::any_of(data_block_bytes, is_odd)) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a stripe of whole blocks needs a code without local groups, and 1 to {} "
                     "data blocks of 1 byte to 1 TiB",
                     code.data_units());
  }
  Stripe stripe(std::move(code), std::ranges::max(data_block_bytes),
                std::reduce(data_block_bytes.begin(), data_block_bytes.end()));
  stripe.data_block_bytes_ = std::move(data_block_bytes);
  return stripe;
}

uint64_t Stripe::BlockBytes(int index) const {
  if (index < 0 || index >= code_.units()) return 0;
  if (!data_block_bytes_.empty()) {
    if (index >= code_.data_units()) return cell_bytes_;
    return index < std::ssize(data_block_bytes_) ? data_block_bytes_[index] : 0;
  }
  const uint64_t row_bytes = cell_bytes_ * code_.data_units();
  const uint64_t last_row_bytes = data_bytes_ % row_bytes;
  const uint64_t cell_start = cell_bytes_ * LongestDataBlockIn(code_, index);
  const uint64_t last_cell_bytes =
      std::clamp(last_row_bytes, cell_start, cell_start + cell_bytes_) - cell_start;
  return data_bytes_ / row_bytes * cell_bytes_ + last_cell_bytes;
}

bool Stripe::Stores(int index) const { return BlockBytes(index) > 0; }

int Stripe::stored_data_units() const {
  if (!data_block_bytes_.empty()) return static_cast<int>(data_block_bytes_.size());
  const uint64_t cells = (data_bytes_ - 1) / cell_bytes_ + 1;
  return static_cast<int>(std::min<uint64_t>(cells, code_.data_units()));
}

// With all data in the first local group, its parity is one more global parity.
bool Stripe::IsMds() const { return code_.LocalGroupOf(stored_data_units() - 1).value_or(0) == 0; }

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
  if (IsMds()) {
    if (std::optional<Indices> leading = LeadingSources(*this, candidates, wanted)) {
      return *std::move(leading);
    }
    return EarliestSources(*this, candidates, wanted);
  }
  SL_ASSIGN(Indices earliest, EarliestSources(*this, candidates, wanted));
  Result<Indices> local = EarliestSources(*this, GroupMates(code_, candidates, wanted), wanted);
  if (local.ok() && local->size() < earliest.size()) return local;
  return earliest;
}

}  // namespace stripeline
