#include "update/extents.h"

namespace stripeline::update {

void Extend(Extents& extents, Extent next) {
  if (next.bytes == 0) return;
  if (extents.empty() || extents.back().end() < next.offset) return extents.push_back(next);
  Extent& last = extents.back();
  last.bytes = std::max(last.end(), next.end()) - last.offset;
}

Extents Union(const Extents& a, const Extents& b) {
  Extents both;
  for (auto i = a.begin(), j = b.begin(); i != a.end() || j != b.end();) {
    Extend(both, j == b.end() || (i != a.end() && i->offset < j->offset) ? *i++ : *j++);
  }
  return both;
}

Extents Clip(const Extents& extents, Extent window) {
  Extents parts;
  auto each = std::ranges::upper_bound(extents, window.offset, {}, &Extent::end);
  for (; each != extents.end() && each->offset < window.end(); ++each) {
    Extend(parts, Overlap(*each, window));
  }
  return parts;
}

Extents RoundOut(const Extents& extents, uint64_t unit_bytes) {
  Extents units;
  for (const Extent extent : extents) {
    const uint64_t begin = extent.offset / unit_bytes * unit_bytes;
    Extend(units, {begin, (extent.end() + unit_bytes - 1) / unit_bytes * unit_bytes - begin});
  }
  return units;
}

uint64_t TotalBytes(const Extents& extents) {
  uint64_t total = 0;
  for (const Extent extent : extents) total += extent.bytes;
  return total;
}

}  // namespace stripeline::update
