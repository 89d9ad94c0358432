#pragma once

#include "update/grouping.h"
#include "volume/group/leisure.h"
#include "volume/group/term.h"

namespace stripeline::volume {

// Runs a leader's batches, of which there is one at a time. Each is staged on every shard that it
// changes before any of them is overwritten, and leaves the logs once all have been.
class Committer {
 public:
  explicit Committer(Term& term);

  struct Demand {
    // Masks of data slots.
    Mask asked = 0;
    Mask evict = 0;
    Mask drain = 0;
    Mask resume = 0;
    Leisure leisure;
  };
  // Gives the slots that have more to drain.
  Task<Result<Mask>> Commit(Demand demand);

 private:
  using Deltas = std::map<int, Extents>;  // By data slot.
  using Stripes = std::map<uint64_t, update::DirtyStripe>;

  update::DirtyStripe CleanStripe() const;
  Stripes StripesOf(const Deltas& deltas) const;
  Task<Status> Run(Batch batch, Deltas deltas, const Stripes& stripes, Millis leisure);
  Task<Status> Regroup(const Stripes& stripes);
  Task<Status> Move(uint64_t stripe, update::Grouping::Swap swap);
  Task<Result<std::array<Reply, 2>>> AskBothHeads(uint64_t batch, uint64_t stripe,
                                                  std::array<int, 2> slots);
  Task<Status> Announce(Batch batch);
  int HeadOf(int slot) const { return static_cast<int>(term_.config.logs(slot).head()); }

  Term& term_;
  const update::CommitScheme scheme_;
  update::Grouping grouping_;
  uint64_t last_batch_;
};

}  // namespace stripeline::volume
