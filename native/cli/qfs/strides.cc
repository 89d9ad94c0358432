#include "cli/qfs/strides.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/crc.h"
#include "coding/multiplier.h"

namespace stripeline::cli {
namespace {

constexpr uint8_t kStridesFormat = 1;
constexpr size_t kStridesHeadBytes = 1 + 4 * sizeof(uint64_t);

}  // namespace

std::vector<uint8_t> Strides::Serialize() const {
  std::vector<uint8_t> stored(kStridesHeadBytes + data.size() + sizeof(uint32_t));
  stored[0] = kStridesFormat;
  uint8_t* at = &stored[1];
  for (const uint64_t field :
       {static_cast<uint64_t>(first_chunk), offset, changed_offset, changed_bytes}) {
    StoreBigEndian(std::exchange(at, at + sizeof(field)), field);
  }
  at = std::ranges::copy(data, at).out;
  StoreBigEndian(at, Crc32c(ByteView(stored.data(), at)));
  return stored;
}

Result<Strides> Strides::Parse(ByteView stored) {
  if (!stored.empty() && stored[0] != kStridesFormat) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "the saved strides have format {}; use a newer Stripeline", stored[0]);
  }
  const ByteView checked = stored.first(stored.size() - std::min(stored.size(), sizeof(uint32_t)));
  if (checked.size() < kStridesHeadBytes ||
      Crc32c(checked) != LoadBigEndian<uint32_t>(&stored[checked.size()])) {
    return MakeError(ErrorCode::kCorrupt, "the saved strides fail their checksum");
  }
  const auto field = [stored](size_t place) {
    return LoadBigEndian<uint64_t>(&stored[1 + place * sizeof(uint64_t)]);
  };
  return Strides{static_cast<int64_t>(field(0)),
                 field(1),
                 field(2),
                 field(3),
                 {checked.begin() + kStridesHeadBytes, checked.end()}};
}

bool Strides::Fit(const Stripe& stripe) const {
  const uint64_t stride_bytes = stripe.cell_bytes() * stripe.code().data_units();
  if (offset % stride_bytes != 0 || offset >= stripe.data_bytes()) return false;
  const uint64_t room = stripe.data_bytes() - offset;
  return (data.size() == room || (data.size() < room && data.size() % stride_bytes == 0)) &&
         changed_offset >= offset && changed_bytes <= data.size() &&
         changed_offset - offset <= data.size() - changed_bytes;
}

std::vector<std::vector<uint8_t>> Strides::Encode(const Stripe& stripe) const {
  const Code& code = stripe.code();
  const int k = code.data_units();
  std::vector<std::vector<uint8_t>> chunks(code.units());
  for (uint64_t at = 0; at < data.size(); at += stripe.cell_bytes()) {
    const ByteView cell =
        ByteView(data).subspan(at, std::min(stripe.cell_bytes(), data.size() - at));
    std::vector<uint8_t>& chunk = chunks[at / stripe.cell_bytes() % k];
    chunk.insert(chunk.end(), cell.begin(), cell.end());
  }
  const size_t longest = chunks[0].size();
  std::vector<size_t> lengths;
  std::vector<uint8_t*> addresses;
  Matrix parity;
  for (int index = 0; index < code.units(); ++index) {
    lengths.push_back(index < k ? chunks[index].size() : longest);
    chunks[index].resize(longest);
    addresses.push_back(chunks[index].data());
    if (index >= k) parity.push_back(code.row(index));
  }
  Multiplier(parity).Apply(std::span(addresses).first(k), std::span(addresses).subspan(k), longest);
  for (int index = 0; index < k; ++index) chunks[index].resize(lengths[index]);
  return chunks;
}

Indices Strides::ChangedChunks(const Stripe& stripe) const {
  const Code& code = stripe.code();
  std::set<int> changed;
  for (uint64_t cell = changed_offset / stripe.cell_bytes();
       cell * stripe.cell_bytes() < changed_offset + changed_bytes; ++cell) {
    changed.insert(static_cast<int>(cell % code.data_units()));
  }
  for (int index = code.data_units(); index < code.units(); ++index) changed.insert(index);
  return {changed.begin(), changed.end()};
}

}  // namespace stripeline::cli
