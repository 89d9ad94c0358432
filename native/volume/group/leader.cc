#include "volume/group/leader.h"

#include "volume/group/scrub_check.h"

namespace stripeline::volume {
namespace {

constexpr Millis kWorkPerCall{3000};
// A batch that finds a disk full ends the term, and reads should not spend their time on elections.
constexpr Millis kRestWhileFull{5000};
constexpr uint64_t kScrubStepBytes = 4 * kMiB;

}  // namespace

Leader::Leader(std::shared_ptr<Term> term)
    : term_(std::move(term)),
      committer_(*term_),
      turn_(term_->host.executor, 1),
      nudged_(term_->host.executor) {}

void Leader::Start() {
  term_->host.executor.Spawn(Serve(shared_from_this()));
  for (const int slot : BitsOf(term_->config.present())) {
    if (term_->config.stale(slot) != 0) {
      term_->host.executor.Spawn(Rebuild(shared_from_this(), slot));
    }
  }
}

Result<Reply> Leader::Nudge(const Request::Nudge& nudge, Leisure leisure) {
  if (nudge.due() != 0 || nudge.evict() != 0) due_ = std::min(due_.value_or(leisure), leisure);
  evict_ |= nudge.evict();
  // A report that is dropped comes again with the next read or scrub.
  if (nudge.has_damage() && damage_.size() < kMaxDamageReports) damage_.push_back(nudge.damage());
  nudged_.Raise();
  return Reply();
}

Task<Status> Leader::Serve(std::shared_ptr<Leader> self) {
  const auto is_full = [&](const Member& member) { return term_->context.peers.IsFull(member); };
  if (std::ranges::any_of(term_->config.members(), is_full)) {
    co_await term_->host.executor.Sleep(kRestWhileFull);
  }
  while (!term_->ended()) {
    if (!due_ && damage_.empty()) co_await nudged_.Wait(term_->host.Now() + kHeartbeat);
    if (const std::optional<Leisure> leisure = std::exchange(due_, std::nullopt)) {
      const Committer::Demand demand{.asked = term_->geometry.data_mask(),
                                     .evict = std::exchange(evict_, 0),
                                     .leisure = rebuilds_ == 0 ? *leisure : Leisure()};
      SL_CO_TRY(co_await self->RunBatch(demand));
    }
    if (damage_.empty()) continue;
    const Semaphore::Permit turn = co_await turn_.Acquire();
    SL_CO_TRY(co_await AskToRebuild(damage_.front()));
    damage_.pop_front();
  }
  co_return Status();
}

Task<Result<Mask>> Leader::RunBatch(Committer::Demand demand) {
  const Semaphore::Permit turn = co_await turn_.Acquire();
  const Result<Mask> more = co_await committer_.Commit(demand);
  if (!more.ok()) co_return term_->End(more.error());
  co_return more;
}

Task<Result<Reply>> Leader::AskToRebuild(Span span) {
  const int slot = static_cast<int>(span.slot());
  Request request;
  *request.mutable_rebuild() = std::move(span);
  co_return co_await term_->Call(slot, std::move(request));
}

Task<Status> Leader::Rebuild(std::shared_ptr<Leader> self, int slot) {
  Span stale;
  stale.set_slot(slot);
  ++rebuilds_;
  for (bool more = true; more;) {
    const Semaphore::Permit turn = co_await turn_.Acquire();
    SL_CO_ASSIGN(const Reply reply, co_await self->AskToRebuild(stale));
    more = reply.more();
  }
  --rebuilds_;
  co_return Status();
}

Task<Result<Reply>> Leader::Commit(Request::Commit commit) {
  const TimePoint deadline = term_->host.Now() + kWorkPerCall;
  Committer::Demand demand{term_->geometry.data_mask()};
  (commit.resume() ? demand.resume : demand.drain) = demand.asked;
  do {
    SL_CO_ASSIGN(const Mask more, co_await RunBatch(demand));
    demand = {.asked = more, .resume = more};
  } while (demand.asked != 0 && term_->host.Now() < deadline);
  for (const LogPlace& log : term_->config.logs()) {
    if (log.doubt() == 0 || demand.asked != 0) continue;
    co_return MakeError(ErrorCode::kUnrecoverable,
                        "every copy of some recent writes is out of reach; start the helpers that "
                        "are down, or give those writes up with `stripeline volume salvage`");
  }
  Reply reply;
  reply.set_more(demand.asked != 0);
  co_return reply;
}

Task<Result<Reply>> Leader::Scrub(uint64_t offset) {
  const TimePoint deadline = term_->host.Now() + kWorkPerCall;
  const uint64_t end = term_->geometry.shard_bytes();
  Reply findings;
  findings.set_next(offset);
  while (findings.next() < end && findings.extents().empty() && term_->host.Now() < deadline) {
    const Extent range{findings.next(), std::min(kScrubStepBytes, end - findings.next())};
    SL_CO_TRY(co_await ScrubStep(range, findings));
  }
  findings.set_more(findings.next() < end);
  co_return findings;
}

Task<Status> Leader::ScrubStep(Extent range, Reply& findings) {
  const Semaphore::Permit turn = co_await turn_.Acquire();
  Request request;
  request.mutable_digest()->set_offset(range.offset);
  request.mutable_digest()->set_bytes(range.bytes);
  request.mutable_digest()->set_seed(term_->host.random());
  const std::vector<int> slots = BitsOf(term_->config.present());
  std::vector<Task<Result<Reply>>> calls;
  calls.reserve(slots.size());
  for (const int slot : slots) calls.push_back(term_->Call(slot, request));
  std::vector<Result<Reply>> replies = co_await All(term_->host.executor, std::move(calls));

  std::map<int, Digest> digests;
  bool is_lost = false;
  uint64_t next = UINT64_MAX;
  for (size_t i = 0; i < slots.size(); ++i) {
    SL_CO_TRY(replies[i]);
    if (!replies[i]->extents().empty()) {
      Span damage;
      damage.set_slot(slots[i]);
      *damage.mutable_extents() = replies[i]->extents();
      SL_CO_ASSIGN(const Reply healed, co_await AskToRebuild(std::move(damage)));
      findings.set_healed(findings.healed() + healed.healed());
      replies[i] = co_await term_->Call(slots[i], request);
      SL_CO_TRY(replies[i]);
    }
    const Reply& reply = *replies[i];
    is_lost = is_lost || !reply.extents().empty();
    next = std::min(next, reply.next());
    findings.set_bytes(findings.bytes() + reply.bytes());
    if (reply.data().size() == sizeof(Digest)) {
      std::ranges::copy(reply.data(), digests[slots[i]].begin());
    }
  }
  if (is_lost || !IsCodeword(term_->geometry.code(), digests)) {
    PutExtents({range}, *findings.mutable_extents());
  }
  findings.set_next(std::max(range.end(), next));
  co_return Status();
}

}  // namespace stripeline::volume
