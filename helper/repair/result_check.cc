#include "helper/repair/result_check.h"

#include <algorithm>

namespace stripeline {
namespace {

Indices Witnesses(const RepairTask& task, const Indices& trusted) {
  const Result<Evidence> evidence =
      WeighEvidence(task.group.stripe, trusted, IndicesOf(task.targets));
  return evidence.ok() && evidence->tests_sources ? evidence->relevant : Indices();
}

bool RestsOnZeroParity(const Stripe& stripe, const Digests& digests, const Indices& heard,
                       int lost) {
  const Result<Evidence> evidence = WeighEvidence(stripe, heard, {lost});
  const Indices& relevant = evidence.ok() ? evidence->relevant : heard;
  return std::all_of(relevant.begin(), relevant.end(), [&](int index) {
    return index >= stripe.code().data_units() && digests.at(index) == Digest{};
  });
}

}  // namespace

ResultCheck CheckResult(const RepairTask& task, const std::map<uint32_t, Digest>& digests) {
  const Stripe& stripe = task.group.stripe;
  Digests heard;
  for (const Holder& holder : task.survivors) {
    const auto digest = digests.find(holder.index);
    if (digest != digests.end()) heard[holder.index] = digest->second;
  }
  ResultCheck check{JudgeSurvivors(stripe, heard)};
  for (const auto& [index, digest] : heard) check.heard.push_back(index);
  check.witnesses = Witnesses(task, check.survivors.trusted);
  if (check.survivors.kind == Verdict::Kind::kAgree && check.witnesses.empty()) {
    check.survivors.kind = Verdict::Kind::kNoSpare;
  }

  Digests trusted;
  for (const int index : check.survivors.trusted) trusted[index] = heard.at(index);
  check.result_matches =
      std::all_of(task.targets.begin(), task.targets.end(), [&](const Target& target) {
        const Result<Digest> expected = ExpectedDigest(stripe, trusted, target.index);
        const auto written = digests.find(target.index);
        return expected.ok() && written != digests.end() && written->second == *expected;
      });

  check.only_zero_parity =
      std::any_of(task.targets.begin(), task.targets.end(), [&](const Target& target) {
        return RestsOnZeroParity(stripe, heard, check.heard, target.index);
      });
  return check;
}

}  // namespace stripeline
