#pragma once

#include <map>
#include <optional>

#include "update/commit_plan.h"

namespace stripeline::update {

// Finds pairs of data blocks that should change places, so that blocks which are updated together
// share a rack. An exchange leaves each rack as many blocks as it had, and so its fault tolerance.
//
// A stripe's pair earns what each commit would have saved with it, and loses what it would have
// cost. It is due once it has earned the price of the move, so one busy moment moves nothing.
class Grouping {
 public:
  static constexpr size_t kMaxStripes = 4096;

  struct Swap {
    int dirty = 0;
    int clean = 0;
    int64_t earned_bytes = 0;
    int64_t price_bytes = 0;  // As last known.
  };

  Grouping(int data_units, CommitScheme scheme) : data_units_(data_units), scheme_(scheme) {}

  // Takes note of a commit, in which each delta is computed on its own block's node.
  void Note(uint64_t number, const DirtyStripe& stripe);
  // The stripe's swap, if it has earned its last known price.
  std::optional<Swap> Due(uint64_t number) const;
  // Works the price out from the bytes that the two blocks hold, and returns whether it is earned.
  bool Pays(uint64_t number, DirtyStripe stripe, uint64_t held_bytes);
  void Forget(uint64_t number) { swaps_.erase(number); }

 private:
  int64_t Gain(const DirtyStripe& stripe, const Swap& swap) const;
  std::optional<Swap> Propose(const DirtyStripe& stripe) const;

  const int data_units_;
  const CommitScheme scheme_;
  std::map<uint64_t, Swap> swaps_;
};

}  // namespace stripeline::update
