#include "update/grouping.h"

namespace stripeline::update {

int64_t Grouping::Gain(const DirtyStripe& stripe, const Swap& swap) const {
  DirtyStripe swapped = stripe;
  std::swap(swapped.racks[swap.dirty], swapped.racks[swap.clean]);
  return static_cast<int64_t>(CommitCost(stripe, scheme_) - CommitCost(swapped, scheme_));
}

// Into the rack that has the most dirty blocks and still a clean one.
std::optional<Grouping::Swap> Grouping::Propose(const DirtyStripe& stripe) const {
  std::vector<bool> dirty(data_units_);
  std::map<int, int> dirty_in_rack;
  for (const DirtyStripe::Delta& delta : stripe.deltas) {
    dirty[delta.block] = true;
    ++dirty_in_rack[stripe.racks[delta.block]];
  }
  int clean = -1;
  int most = 0;
  for (int block = 0; block < data_units_; ++block) {
    if (dirty[block] || dirty_in_rack[stripe.racks[block]] <= most) continue;
    clean = block;
    most = dirty_in_rack[stripe.racks[block]];
  }
  if (clean < 0) return std::nullopt;
  Swap best;
  for (const DirtyStripe::Delta& delta : stripe.deltas) {
    if (stripe.racks[delta.block] == stripe.racks[clean]) continue;
    Swap swap{delta.block, clean};
    swap.earned_bytes = Gain(stripe, swap);
    if (swap.earned_bytes > best.earned_bytes) best = swap;
  }
  // Both blocks cross, and then their deltas do. So no move costs less than this.
  best.price_bytes = 2 * best.earned_bytes;
  return best.earned_bytes > 0 ? std::optional(best) : std::nullopt;
}

void Grouping::Note(uint64_t number, const DirtyStripe& stripe) {
  if (const auto known = swaps_.find(number); known != swaps_.end()) {
    known->second.earned_bytes += Gain(stripe, known->second);
    if (known->second.earned_bytes <= 0) swaps_.erase(known);
  } else if (const std::optional<Swap> swap = Propose(stripe)) {
    if (swaps_.size() == kMaxStripes) {
      swaps_.erase(std::ranges::min_element(
          swaps_, {}, [](const auto& each) { return each.second.earned_bytes; }));
    }
    swaps_.emplace(number, *swap);
  }
}

std::optional<Grouping::Swap> Grouping::Due(uint64_t number) const {
  const auto known = swaps_.find(number);
  const bool due = known != swaps_.end() && known->second.earned_bytes >= known->second.price_bytes;
  return due ? std::optional(known->second) : std::nullopt;
}

bool Grouping::Pays(uint64_t number, DirtyStripe stripe, uint64_t held_bytes) {
  Swap& swap = swaps_.at(number);
  const Extents moved = {{0, held_bytes}};
  stripe.deltas = {{swap.dirty, swap.dirty, moved}, {swap.clean, swap.clean, moved}};
  swap.price_bytes = static_cast<int64_t>(held_bytes + CommitCost(stripe, scheme_));
  return swap.earned_bytes >= swap.price_bytes;
}

}  // namespace stripeline::update
