#include "helper/repair/result_check.h"

#include <algorithm>

namespace stripeline {

ResultCheck CheckResult(const RepairTask& task, const std::map<uint32_t, Digest>& digests) {
  const Stripe& stripe = task.group.stripe;
  Digests heard;
  for (const Holder& holder : task.survivors) {
    const auto digest = digests.find(holder.index);
    if (digest != digests.end()) heard[holder.index] = digest->second;
  }
  ResultCheck check{JudgeSurvivors(stripe, heard)};
  for (const auto& [index, digest] : heard) check.heard.push_back(index);

  Digests trusted;
  for (const int index : check.survivors.trusted) trusted[index] = heard.at(index);
  check.result_matches =
      std::all_of(task.targets.begin(), task.targets.end(), [&](const Target& target) {
        const Result<Digest> expected = ExpectedDigest(stripe, trusted, target.index);
        const auto written = digests.find(target.index);
        return expected.ok() && written != digests.end() && written->second == *expected;
      });

  check.only_zero_parity = std::all_of(heard.begin(), heard.end(), [&stripe](const auto& each) {
    return each.first >= stripe.code().data_units() && each.second == Digest{};
  });
  return check;
}

}  // namespace stripeline
