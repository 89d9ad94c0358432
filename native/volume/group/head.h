#pragma once

#include <map>

#include "volume/group/eviction.h"
#include "volume/group/term.h"

namespace stripeline::volume {

// Serves one data slot for one term: orders its writes, acknowledges each once all copies of the
// log have it, and turns the oldest into deltas when the leader asks.
class Head : public std::enable_shared_from_this<Head> {
 public:
  Head(std::shared_ptr<Term> term, int slot);

  Task<Result<Reply>> Read(Request::Access access);
  Task<Result<Reply>> Write(Request::Access access);

  // Both answer with the extents of the deltas. `more` means, for Cut, that draining must go on,
  // and for Exchange, that the block has pending writes.
  Task<Result<Reply>> Cut(Request::Cut cut);
  Task<Result<Reply>> Exchange(Request::Exchange exchange);
  // Null unless `batch` is the one that it has cut for.
  const Patch* DeltasOf(uint64_t batch) const { return batch == batch_ ? &deltas_ : nullptr; }
  void EndBatch();

  // Commits by age and by dirty stripes.
  void Tick();
  uint64_t pending_bytes() const { return copy_ ? copy_->index().bytes() : 0; }

 private:
  // Gives a reply if the block is in another slot.
  Result<std::optional<Reply>> Check(const Request::Access& access, uint64_t bytes) const;
  bool IsFenced(uint64_t offset) const { return fenced_ == term_->geometry.StripeAt(offset); }
  Error InDoubt() const;
  Status CheckDisks() const;
  Task<Status> AwaitRoom(uint64_t offset, TimePoint deadline);
  Task<Status> Replicate(Request::Append append);
  Task<Status> AwaitAcknowledged(uint64_t sequence);
  Task<Result<Patch>> ReadPending(LogCopy::Index::Pieces pieces);
  Task<Status> Mark(Mask regions);
  Task<Status> ClearMarks(std::shared_ptr<Head> self);
  Task<Status> SendMarks(Mask regions);
  bool IsIdle() const { return unacknowledged_.empty() && copy_->index().empty(); }
  void AskForCommit();

  const std::shared_ptr<Term> term_;
  const int slot_;
  const LogPlace& place_;
  const std::shared_ptr<LogCopy> copy_;  // Null if the log is in doubt.
  const SlotLimits limits_;

  Semaphore admitting_;
  uint64_t last_sequence_;
  std::map<uint64_t, uint64_t> unacknowledged_;  // Offsets, by sequence.
  bool crowded_ = false;                         // A holder's log is.
  Mask marks_ = 0;                               // Every witness has at least these.
  Semaphore marking_;

  uint64_t ticked_sequence_ = 0;
  TimePoint last_write_;
  uint64_t overdue_ = 0;   // Writes up to these must leave the log: in time,
  uint64_t draining_ = 0;  // and for a caller who waits.
  bool asked_ = false;
  std::optional<TimePoint> half_due_since_;

  uint64_t batch_ = 0;
  Patch deltas_;
  std::optional<uint64_t> fenced_;  // A stripe whose block is changing places.
  uint64_t exchanges_ = 0;
};

}  // namespace stripeline::volume
