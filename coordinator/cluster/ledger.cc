#include "coordinator/cluster/ledger.h"

#include <algorithm>

#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

void AddSaturating(uint64_t& sum, uint64_t amount) { sum += std::min(amount, UINT64_MAX - sum); }

// Keeps the work and outcome of `key`, so that only the reason is lost.
std::string OverflowKey(const std::string& key) {
  for (const char* work : {"repairs.", "reads."}) {
    for (const char* outcome : {"pipelined", "no_spare", "fell_back.", "failed."}) {
      const std::string known = std::string(work) + outcome;
      if (key == known) return key;
      if (known.ends_with('.') && key.starts_with(known)) return known + "other";
    }
  }
  return "other";
}

}  // namespace

bool Ledger::Report(const std::string& helper, const wire::Tally& tally) {
  Tallies& kept = tallies_[helper];
  const bool changed = Absorb(kept, tally);
  RetireBeyond(restored_ ? kKeptTallies : kKeptTalliesBeforeRestore, kept);
  return changed;
}

void Ledger::Forget(const std::string& helper) {
  RetireBeyond(0, tallies_[helper]);
  tallies_.erase(helper);
}

void Ledger::Restore(const std::string& helper, const Tallies& stored) {
  Tallies& kept = tallies_[helper];
  const Tallies reported = kept;
  for (const wire::Tally& tally : stored) Absorb(kept, tally);
  // This adds nothing, but puts the recent ones last again.
  for (const wire::Tally& tally : reported) Absorb(kept, tally);
}

void Ledger::FinishRestore(const Counts& stored_retired) {
  for (const auto& [stored_key, count] : stored_retired) {
    const std::string key = AdmitKey(stored_key);
    AddSaturating(retired_[key], count);
    AddSaturating(totals_[key], count);
  }
  for (auto& [helper, kept] : tallies_) RetireBeyond(kKeptTallies, kept);
  restored_ = true;
}

Ledger::Tallies Ledger::TalliesOf(const std::string& helper) const {
  const auto found = tallies_.find(helper);
  return found == tallies_.end() ? Tallies() : found->second;
}

std::string Ledger::AdmitKey(const std::string& key) {
  const bool fits =
      !key.empty() && key.size() <= kMaxCounterKeyBytes && totals_.size() < kMaxCounterKeys;
  return totals_.try_emplace(fits || totals_.contains(key) ? key : OverflowKey(key)).first->first;
}

bool Ledger::Absorb(Tallies& kept, const wire::Tally& tally) {
  Counts reported;
  for (const auto& [key, count] : tally.counts()) AddSaturating(reported[AdmitKey(key)], count);

  const auto known = std::find_if(kept.begin(), kept.end(), [&](const wire::Tally& each) {
    return each.instance() == tally.instance() && each.origin() == tally.origin();
  });
  bool changed = known == kept.end();
  if (!changed) {
    std::rotate(known, known + 1, kept.end());
  } else if (reported.empty()) {
    return false;
  } else {
    kept.emplace_back().set_origin(tally.origin());
    kept.back().set_instance(tally.instance());
  }

  for (const auto& [key, count] : reported) {
    uint64_t& highest = (*kept.back().mutable_counts())[key];
    if (count <= highest) continue;
    AddSaturating(totals_[key], count - highest);
    highest = count;
    changed = true;
  }
  return changed;
}

void Ledger::RetireBeyond(size_t count, Tallies& kept) {
  if (kept.size() <= count) return;
  const auto end = kept.end() - static_cast<ptrdiff_t>(count);
  for (auto tally = kept.begin(); tally != end; ++tally) {
    for (const auto& [key, amount] : tally->counts()) AddSaturating(retired_[key], amount);
  }
  kept.erase(kept.begin(), end);
}

}  // namespace stripeline::coordinator
