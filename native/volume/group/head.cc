// A head's part in reads and writes. head_commit.cc has its part in commits.
#include "volume/group/head.h"

#include <numeric>

#include "volume/group/decoder.h"
#include "volume/progress.h"

namespace stripeline::volume {
namespace {

// A client asks again, so this only keeps requests from piling up.
constexpr Millis kLongestWait{10'000};
constexpr Millis kCrowdingProbeInterval{20};
// Writes that are scattered over more regions would soon mark all, at a sync for each.
constexpr int kMostSingleMarks = 8;

}  // namespace

Head::Head(std::shared_ptr<Term> term, int slot)
    : term_(std::move(term)),
      slot_(slot),
      place_(term_->config.logs(slot)),
      copy_(place_.doubt() == 0 ? term_->replica->copy(slot) : nullptr),
      limits_(term_->geometry, term_->host.settings),
      admitting_(term_->host.executor, 1),
      last_sequence_(FirstIdOf(term_->config.epoch())),
      marks_(copy_ ? DirtyRegions(term_->geometry, copy_->index()) : 0),
      marking_(term_->host.executor, 1),
      last_write_(term_->began) {}

Result<std::optional<Reply>> Head::Check(const Request::Access& access, uint64_t bytes) const {
  const Geometry& geometry = term_->geometry;
  const uint64_t stripe = geometry.StripeAt(access.offset());
  if (!Has(geometry.data_mask(), access.block()) || access.offset() >= geometry.shard_bytes() ||
      bytes == 0 || bytes > update::kMaxAccessBytes ||
      bytes > geometry.Block(stripe).end() - access.offset()) {
    return Malformed("a range that is not within one block");
  }
  const uint32_t holder = OrderOf(term_->progress, stripe).slots(static_cast<int>(access.block()));
  if (holder == static_cast<uint32_t>(slot_)) return std::optional<Reply>();
  Reply moved;
  moved.set_moved(holder + 1);
  return std::optional(moved);
}

Error Head::InDoubt() const {
  std::string holders;
  for (const int holder : BitsOf(place_.holders())) {
    holders += (holders.empty() ? "" : ", ") + term_->config.members(holder).name();
  }
  return MakeError(ErrorCode::kUnrecoverable,
                   "every copy of some recent writes is out of reach; start one of {}, or give "
                   "those writes up with `stripeline volume salvage`",
                   holders);
}

Task<Result<Reply>> Head::Read(Request::Access access) {
  const Extents wanted(1, {access.offset(), access.bytes()});
  const Extent range = wanted.front();
  SL_CO_TRY(co_await term_->HoldLease());
  while (true) {
    while (IsFenced(range.offset) && !term_->ended()) co_await term_->changed.Wait();
    SL_CO_TRY(term_->outcome());
    SL_CO_ASSIGN(const std::optional<Reply> moved, Check(access, range.bytes));
    if (moved) co_return *moved;
    if ((place_.doubt() & term_->geometry.RegionsOf(wanted)) != 0) co_return InDoubt();

    // The log first: what leaves it meanwhile is in the shard by then.
    const uint64_t exchanges = exchanges_;
    LogCopy::Index::Pieces pieces;
    Extents gaps = wanted;
    if (copy_) {
      pieces = copy_->index().Within(range);
      gaps = copy_->index().Outside(range, 0);
    }
    SL_CO_ASSIGN(const Patch pending, co_await ReadPending(std::move(pieces)));
    SL_CO_ASSIGN(const Patch committed, co_await ReadCommitted(*term_, slot_, std::move(gaps)));
    if (exchanges != exchanges_) continue;
    Patch whole(wanted);
    whole.Add(1, pending);
    whole.Add(1, committed);
    Reply reply;
    reply.set_data(std::move(whole).TakePacked());
    co_return reply;
  }
}

// Nobody may see a write that a crash could still undo.
Task<Result<Patch>> Head::ReadPending(LogCopy::Index::Pieces pieces) {
  if (pieces.empty()) co_return Patch();
  const uint64_t newest = std::ranges::max(pieces, {}, &LogCopy::Index::Piece::sequence).sequence;
  SL_CO_TRY(co_await AwaitAcknowledged(newest));
  Result<Patch> patch = co_await copy_->Read(std::move(pieces));
  if (!patch.ok()) co_return term_->End(patch.error());
  co_return patch;
}

Task<Status> Head::AwaitAcknowledged(uint64_t sequence) {
  while (!term_->ended() && !unacknowledged_.empty() &&
         unacknowledged_.begin()->first <= sequence) {
    co_await term_->changed.Wait();
  }
  co_return term_->outcome();
}

Task<Result<Reply>> Head::Write(Request::Access access) {
  if (access.unsure() || EpochOf(last_sequence_ + 1) != term_->config.epoch()) {
    co_return term_->End(MakeError(ErrorCode::kBusy, "a writer needs a new epoch"));
  }
  if (access.probe()) {
    SL_CO_TRY(CheckDisks());
    co_return Reply();
  }
  if (!copy_) co_return InDoubt();
  {
    // In order of arrival, so that one whose writer has died cannot land on its successor's.
    const TimePoint deadline = term_->host.Now() + kLongestWait;
    const Semaphore::Permit permit = co_await admitting_.Acquire();
    SL_CO_TRY(co_await AwaitRoom(access.offset(), deadline));
  }
  SL_CO_ASSIGN(const std::optional<Reply> moved, Check(access, access.data().size()));
  if (moved) co_return *moved;

  const uint64_t sequence = ++last_sequence_;
  const Mask regions = term_->geometry.RegionsOf({{access.offset(), access.data().size()}});
  unacknowledged_[sequence] = access.offset();
  last_write_ = term_->host.Now();
  Request::Append append;
  append.set_sequence(sequence);
  append.set_offset(access.offset());
  append.set_data(std::move(*access.mutable_data()));
  std::vector<Task<Status>> steps;
  steps.push_back(Replicate(std::move(append)));
  if ((regions & ~marks_) != 0) steps.push_back(Mark(regions));
  SL_CO_TRY(co_await AllOk(term_->host.executor, std::move(steps)));
  unacknowledged_.erase(sequence);
  term_->changed.Raise();
  if (!half_due_since_ && pending_bytes() >= std::midpoint(limits_.keep_bytes, limits_.due_bytes)) {
    half_due_since_ = last_write_;
  }
  if (pending_bytes() >= limits_.due_bytes) AskForCommit();
  co_return Reply();
}

Status Head::CheckDisks() const {
  for (const int slot : BitsOf(term_->config.present())) {
    const Member& member = term_->config.members(slot);
    if (!term_->context.peers.IsFull(member)) continue;
    return MakeError(ErrorCode::kDisk, "the disk of {} is full; free some space there",
                     member.name());
  }
  return {};
}

Task<Status> Head::AwaitRoom(uint64_t offset, TimePoint deadline) {
  Host& host = term_->host;
  for (bool waited = false; !term_->ended(); waited = true) {
    SL_CO_TRY(CheckDisks());
    const bool is_full = pending_bytes() >= limits_.full_bytes;
    if (!is_full && !crowded_ && !IsFenced(offset)) break;
    if (host.Now() >= deadline) {
      co_return MakeError(ErrorCode::kBusy, "the log is full, and commits do not keep up");
    }
    if (!waited) host.note(Event::kWriterWaited);
    if (is_full) AskForCommit();
    if (crowded_) {
      co_await host.executor.Sleep(kCrowdingProbeInterval);
      SL_CO_TRY(co_await Replicate(Request::Append()));
    } else {
      co_await term_->changed.Wait(deadline);
    }
  }
  co_return term_->outcome();
}

Task<Status> Head::Replicate(Request::Append append) {
  append.set_slot(slot_);
  append.set_forward(place_.holders() & ~Bit(term_->slot));
  const Result<Reply> reply = co_await term_->Append(std::move(append));
  if (!reply.ok()) co_return term_->End(reply.error());
  crowded_ = reply->full();
  co_return Status();
}

Task<Status> Head::Mark(Mask regions) {
  const Semaphore::Permit permit = co_await marking_.Acquire();
  if ((regions & ~marks_) == 0) co_return Status();
  const Mask marks = std::popcount(marks_) < kMostSingleMarks ? marks_ | regions : kEverything;
  SL_CO_TRY(co_await SendMarks(marks));
  marks_ = marks;
  co_return Status();
}

Task<Status> Head::ClearMarks(std::shared_ptr<Head> self) {
  const Semaphore::Permit permit = co_await marking_.Acquire();
  if (marks_ == 0 || !IsIdle()) co_return Status();
  marks_ = 0;
  co_return co_await self->SendMarks(0);
}

Task<Status> Head::SendMarks(Mask regions) {
  Request request;
  request.mutable_mark()->set_slot(slot_);
  request.mutable_mark()->set_regions(regions);
  co_return co_await term_->CallEach(place_.witnesses(), std::move(request));
}

}  // namespace stripeline::volume
