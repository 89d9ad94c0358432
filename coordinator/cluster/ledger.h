#pragma once

#include <map>
#include <string>
#include <vector>

#include "wire/task.pb.h"

namespace stripeline::coordinator {

// Sums the tallies of every process there has been. A tally holds totals since its process began,
// so the ledger keeps the highest of each and counts only growth: one that is repeated, late, or
// both stored and reported counts once. Not thread-safe.
class Ledger {
 public:
  using Counts = std::map<std::string, uint64_t>;
  using Tallies = std::vector<wire::Tally>;

  // How many processes' tallies are kept for a helper. Older ones join retired().
  static constexpr size_t kKeptTallies = 32;
  // More until FinishRestore, since a retired tally can no longer be matched with its stored copy.
  static constexpr size_t kKeptTalliesBeforeRestore = 256;

  // Returns whether TalliesOf(helper) changed. Keys beyond the limits are counted as "other".
  bool Report(const std::string& helper, const wire::Tally& tally);
  // Retires all of a helper's tallies.
  void Forget(const std::string& helper);

  // Merges what an earlier coordinator stored. Call FinishRestore once, last.
  void Restore(const std::string& helper, const Tallies& stored);
  void FinishRestore(const Counts& stored_retired);

  const Counts& totals() const { return totals_; }
  const Counts& retired() const { return retired_; }
  // The least recently reported comes first.
  Tallies TalliesOf(const std::string& helper) const;

 private:
  std::string AdmitKey(const std::string& key);
  bool Absorb(Tallies& kept, const wire::Tally& tally);
  void RetireBeyond(size_t count, Tallies& kept);

  std::map<std::string, Tallies> tallies_;  // By helper.
  Counts retired_;
  Counts totals_;  // `retired_` plus all of `tallies_`.
  bool restored_ = false;
};

}  // namespace stripeline::coordinator
