#pragma once

#include "volume/group/committer.h"

namespace stripeline::volume {

// The member that won a term's election. It takes turns between batches, the steps of rebuilds, and
// those of scrubs, so that none of them sees a shard in the middle of another.
class Leader : public std::enable_shared_from_this<Leader> {
 public:
  explicit Leader(std::shared_ptr<Term> term);

  void Start();
  Result<Reply> Nudge(const Request::Nudge& nudge, Leisure leisure);
  // Both work for a few seconds, and say `more` if that was not enough.
  Task<Result<Reply>> Commit(Request::Commit commit);
  // Heals damaged pages, and gives the extents in which sound shards disagree.
  Task<Result<Reply>> Scrub(uint64_t offset);

 private:
  static constexpr size_t kMaxDamageReports = 64;

  Task<Status> Serve(std::shared_ptr<Leader> self);
  Task<Status> Rebuild(std::shared_ptr<Leader> self, int slot);
  Task<Result<Mask>> RunBatch(Committer::Demand demand);
  Task<Result<Reply>> AskToRebuild(Span span);
  Task<Status> ScrubStep(Extent range, Reply& findings);

  const std::shared_ptr<Term> term_;
  Committer committer_;
  Semaphore turn_;
  Signal nudged_;
  int rebuilds_ = 0;
  std::optional<Leisure> due_;
  Mask evict_ = 0;
  std::deque<Span> damage_;
};

}  // namespace stripeline::volume
