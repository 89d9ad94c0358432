// A head's part in commits.
#include "volume/group/decoder.h"
#include "volume/group/head.h"

namespace stripeline::volume {
namespace {

// Marking a region again costs a sync, so a short pause leaves the marks.
constexpr Millis kIdleBeforeClearing{5000};

}  // namespace

void Head::AskForCommit() {
  if (std::exchange(asked_, true)) return;
  Request request;
  request.mutable_nudge()->set_due(Bit(slot_));
  // There is room for one more batch. At the pace so far, that is eight times this long.
  const bool is_due = pending_bytes() >= limits_.due_bytes;
  const TimePoint now = term_->host.Now();
  const auto quarter = (now - half_due_since_.value_or(now)) / 4;
  request.set_leisure_ms(
      (is_due ? std::min(std::chrono::floor<Millis>(quarter), kMaxLeisure) : kMaxLeisure).count());
  term_->Tell(static_cast<int>(term_->config.leader()), std::move(request));
}

void Head::Tick() {
  if (!copy_) return;
  const TimePoint now = term_->host.Now();
  auto& ages = copy_->ages;
  if (IsIdle()) {
    ages.clear();
    if (marks_ != 0 && now > last_write_ + kIdleBeforeClearing) {
      term_->host.executor.Spawn(ClearMarks(shared_from_this()));
    }
    return;
  }
  if (std::exchange(ticked_sequence_, last_sequence_) != last_sequence_) {
    const Millis max_age(term_->geometry.spec().max_age_ms());
    // Writes age in groups, which keeps batches large and this list short.
    if (ages.empty() || now > ages.back().first - max_age + max_age / 8) {
      ages.emplace_back(now + max_age, 0);
    }
    ages.back().second = last_sequence_;
    if (copy_->index().pieces().size() >= limits_.dirty_stripes &&
        CountDirtyStripes(term_->geometry, copy_->index()) >= limits_.dirty_stripes) {
      overdue_ = last_sequence_;
    }
  }
  for (; !ages.empty() && now >= ages.front().first; ages.pop_front()) {
    overdue_ = std::max(overdue_, ages.front().second);
  }
  if (overdue_ != 0 || pending_bytes() >= limits_.due_bytes) AskForCommit();
}

Task<Result<Reply>> Head::Cut(Request::Cut cut) {
  Reply reply;
  if (!copy_) co_return reply;
  asked_ = false;
  if (cut.drain()) draining_ = last_sequence_;
  // Only what every copy has may leave, and what hides an older write must be as safe.
  const uint64_t settled =
      unacknowledged_.empty() ? last_sequence_ : unacknowledged_.begin()->first - 1;
  const EvictionGoal goal{cut.evict() ? 0 : limits_.keep_bytes, std::max(overdue_, draining_),
                          settled, limits_.most_batch_bytes};
  Eviction eviction = ChooseEviction(copy_->index(), goal);
  const bool took_due = std::ranges::any_of(
      eviction.pieces, [&](const auto& piece) { return piece.sequence <= goal.at_least; });
  if (!took_due && settled >= goal.at_least) overdue_ = draining_ = 0;
  reply.set_more(draining_ != 0);
  SL_CO_TRY(co_await AwaitAcknowledged(last_sequence_));
  if (eviction.pieces.empty()) {
    if (cut.resume() || cut.drain()) SL_CO_TRY(co_await ClearMarks(shared_from_this()));
    co_return reply;
  }

  SL_CO_ASSIGN(Patch deltas, co_await ReadPending(std::move(eviction.pieces)));
  const Result<Patch> old = co_await ReadCommitted(*term_, slot_, deltas.extents());
  if (!old.ok()) co_return term_->End(old.error());
  deltas.Add(1, *old);
  batch_ = cut.batch();
  deltas_ = std::move(deltas);
  reply.set_sequence(eviction.cut);
  PutExtents(deltas_.extents(), *reply.mutable_extents());
  co_return reply;
}

Task<Result<Reply>> Head::Exchange(Request::Exchange exchange) {
  const Geometry& geometry = term_->geometry;
  if (exchange.stripe() >= geometry.StripeAt(geometry.shard_bytes()) ||
      !Has(geometry.data_mask(), exchange.other())) {
    co_return Malformed("an exchange of blocks");
  }
  const Extents block(1, geometry.Block(exchange.stripe()));
  const auto is_in_block = [&](const auto& write) {
    return geometry.StripeAt(write.second) == exchange.stripe();
  };
  Reply reply;
  reply.set_more(!copy_ || !copy_->index().Within(block.front(), 1).empty() ||
                 std::ranges::any_of(unacknowledged_, is_in_block));
  if (reply.more()) co_return reply;
  if (exchange.batch() != 0) {
    fenced_ = exchange.stripe();
    ++exchanges_;
  }
  SL_CO_ASSIGN(Patch deltas, co_await ReadCommitted(*term_, slot_, block));
  reply.set_bytes(deltas.packed().size());
  if (exchange.batch() == 0) co_return reply;

  const int other_slot = static_cast<int>(exchange.other());
  SL_CO_ASSIGN(const Patch other, co_await ReadCommitted(*term_, other_slot, block));
  deltas.Add(1, other);
  batch_ = exchange.batch();
  deltas_ = std::move(deltas);
  PutExtents(deltas_.extents(), *reply.mutable_extents());
  co_return reply;
}

void Head::EndBatch() {
  if (std::exchange(batch_, 0) != 0) half_due_since_.reset();
  deltas_ = Patch();
  fenced_.reset();
  if (pending_bytes() >= limits_.due_bytes || (overdue_ != 0 && draining_ == 0)) AskForCommit();
}

}  // namespace stripeline::volume
