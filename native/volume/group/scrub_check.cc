#include "volume/group/scrub_check.h"

namespace stripeline::volume {

bool IsCodeword(const Code& code, const std::map<int, Digest>& digests) {
  if (std::ssize(digests) <= code.data_units()) return true;
  Matrix known;
  Matrix checked;
  std::vector<Digest> values;
  for (const auto& [slot, digest] : digests) {
    (std::ssize(known) < code.data_units() ? known : checked).push_back(code.row(slot));
    values.push_back(digest);
  }
  const Matrix rows = *SolveCombination(known, checked);
  for (size_t row = 0; row < rows.size(); ++row) {
    Digest sum{};
    for (size_t i = 0; i < known.size(); ++i) AddMultiple(sum, rows[row][i], values[i]);
    if (sum != values[known.size() + row]) return false;
  }
  return true;
}

}  // namespace stripeline::volume
