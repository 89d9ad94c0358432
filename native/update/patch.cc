#include "update/patch.h"

#include <isa-l/erasure_code.h>

#include <array>

namespace stripeline::update {

Patch::Patch(Extents extents) {
  std::string zeros(TotalBytes(extents), '\0');
  *this = Patch(std::move(extents), std::move(zeros));
}

Patch::Patch(Extents extents, std::string packed)
    : extents_(std::move(extents)), packed_(std::move(packed)) {
  size_t place = 0;
  for (const Extent extent : extents_) {
    places_.push_back(place);
    place += extent.bytes;
  }
}

void Patch::Append(uint64_t offset, ByteView bytes) {
  Extend(extents_, {offset, bytes.size()});
  places_.resize(extents_.size(), packed_.size());
  packed_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

size_t Patch::PlaceOf(uint64_t offset) const {
  const auto holder = std::ranges::upper_bound(extents_, offset, {}, &Extent::end);
  return places_[holder - extents_.begin()] + (offset - holder->offset);
}

MutableByteView Patch::At(Extent range) {
  return {reinterpret_cast<uint8_t*>(packed_.data()) + PlaceOf(range.offset), range.bytes};
}

ByteView Patch::At(Extent range) const {
  return AsBytes(packed_).subspan(PlaceOf(range.offset), range.bytes);
}

Patch Patch::Within(const Extents& windows) const {
  Patch part;
  for (const Extent window : windows) {
    for (const Extent extent : Clip(extents_, window)) part.Append(extent.offset, At(extent));
  }
  return part;
}

void Patch::Add(uint8_t coefficient, const Patch& term) {
  if (Extents both = Union(extents_, term.extents_); both != extents_) {
    Patch grown(std::move(both));
    for (const Extent extent : extents_) std::ranges::copy(At(extent), grown.At(extent).begin());
    *this = std::move(grown);
  }
  std::array<uint8_t, 32> table{};
  ec_init_tables(1, 1, &coefficient, table.data());
  for (const Extent extent : term.extents_) {
    uint8_t* sum = At(extent).data();
    ec_encode_data_update(static_cast<int>(extent.bytes), 1, 1, 0, table.data(),
                          const_cast<uint8_t*>(term.At(extent).data()), &sum);
  }
}

}  // namespace stripeline::update
