#include "volume/group/voter.h"

#include "volume/group/eviction.h"
#include "volume/placement.h"

namespace stripeline::volume {
namespace {

constexpr size_t kPiecesPerList = 4096;
constexpr uint64_t kBytesPerList = 4 * kMiB;

}  // namespace

Voter::Voter(Context& context, std::shared_ptr<Replica> replica)
    : context_(context), replica_(std::move(replica)) {
  if (replica_->state().begun() != 0) GrantLease(0);
}

Status Voter::CheckPromised(uint64_t epoch) const {
  if (!dismissed_ && epoch != 0 && epoch == replica_->state().promised()) return {};
  return MakeError(ErrorCode::kCancelled, "{} has promised a later epoch",
                   context_.host.self.name());
}

Task<Result<Reply>> Voter::Canvass(uint64_t epoch, Request::Canvass canvass) {
  const Semaphore::Permit lock = co_await replica_->lock().Acquire();
  State& state = replica_->state();
  const Member& candidate = canvass.candidate();
  const bool is_outsider = state.config().former().empty() &&
                           state.config().epoch() > canvass.config_epoch() &&
                           !SlotOf(state.config().members(), candidate.node(), candidate.since());
  // One that the leader cannot reach would otherwise take turns with it at ending each other's
  // terms.
  const auto slot = SlotOf(state.config().members(), candidate.node(), candidate.since());
  const bool is_for_leader_to_welcome =
      term_ && !term_->ended() && slot && !Has(term_->config.present(), *slot);
  Reply reply;
  Promise& promise = *reply.mutable_promise();
  promise.set_granted(epoch > state.promised() && !is_outsider && !is_for_leader_to_welcome &&
                      !dismissed_);
  if (promise.granted()) {
    state.set_promised(epoch);
    candidate_ = candidate;
    if (const std::shared_ptr<Term> term = term_) {
      term->End(MakeError(ErrorCode::kBusy, "{} called an election", candidate.name()));
      SL_CO_TRY(co_await term->Settle());
    }
    replica_->Distrust(&LogCopy::damaged);
    SL_CO_TRY(co_await replica_->Save());
    context_.host.note(Event::kPromised);
  }
  promise.set_node(context_.host.self.node());
  *promise.mutable_state() = state;
  if (replica_->staged()) *promise.mutable_staged() = *replica_->staged();
  promise.set_staged_lost(replica_->is_staged_lost());
  promise.set_overwriting(replica_->is_overwriting());
  for (const Member& member : state.config().members()) {
    if (!context_.peers.IsAlive(member)) promise.add_unreached(member.node());
  }
  const TimePoint now = context_.host.Now();
  std::erase_if(leases_, [&](const auto& lease) { return lease.second <= now; });
  for (const auto& [node, end] : leases_) {
    Promise::Lease& lease = *promise.add_leases();
    lease.set_node(node);
    lease.set_remaining_ms(std::chrono::ceil<Millis>(end - now).count());
  }
  co_return reply;
}

Task<Result<Reply>> Voter::Align(uint64_t epoch, Request::Align align) {
  const Geometry& geometry = replica_->geometry();
  if (!Has(geometry.data_mask(), align.slot()) ||
      align.sources_size() != align.source_slots_size()) {
    co_return Malformed("the sources of a log");
  }
  const Semaphore::Permit lock = co_await replica_->lock().Acquire();
  SL_CO_TRY(CheckPromised(epoch));
  const int slot = static_cast<int>(align.slot());
  wire::volume::LogShare& share = *replica_->state().mutable_logs(slot);
  Reply reply;
  if (align.as_witness()) {
    share.set_marks(align.marks());
    share.set_marks_epoch(epoch);
  } else {
    if (!replica_->copy(slot) || share.copy_epoch() < align.since()) {
      SL_CO_TRY(co_await replica_->RenewCopy(slot));
    }
    const std::shared_ptr<LogCopy> copy = replica_->copy(slot);
    copy->Commit(align.cut());
    for (int i = 0; i < align.sources_size(); ++i) {
      Request request;
      request.set_volume(geometry.spec().id());
      request.set_group(replica_->state().group());
      request.set_epoch(epoch);
      request.set_to(align.source_slots(i));
      request.mutable_list_log()->set_slot(slot);
      SL_CO_TRY(co_await Pull(*copy, align.cut(), align.sources(i), std::move(request)));
    }
    if (copy->damaged()) co_return MakeError(ErrorCode::kCorrupt, "a copy of a log is damaged");
    share.set_copy_epoch(epoch);
    reply.set_marks(DirtyRegions(geometry, copy->index()));
  }
  SL_CO_TRY(co_await replica_->Save());
  context_.host.note(Event::kAligned);
  co_return reply;
}

// Whole copies differ only in writes that were never acknowledged, and their union has all.
Task<Status> Voter::Pull(LogCopy& copy, uint64_t cut, Member source, Request request) {
  const uint64_t end = replica_->geometry().shard_bytes();
  request.mutable_list_log()->add_extents(0);
  while (true) {
    SL_CO_ASSIGN(const Reply listed, co_await context_.peers.Call(source, request));
    SL_CO_ASSIGN(const Extents extents, TakeExtents(listed.extents(), end));
    if (extents.empty()) co_return Status();
    if (std::ssize(extents) != listed.sequences_size()) co_return Malformed("a list of writes");
    request.mutable_list_log()->set_extents(0, extents.back().end());

    std::vector<std::pair<Extent, uint64_t>> lacking;
    Extents wanted;
    for (int i = 0; i < listed.sequences_size(); ++i) {
      if (listed.sequences(i) <= cut) continue;
      for (const Extent part : copy.index().Outside(extents[i], listed.sequences(i))) {
        lacking.emplace_back(part, listed.sequences(i));
        update::Extend(wanted, part);
      }
    }
    if (wanted.empty()) continue;
    Request read = request;
    read.mutable_read_log()->set_slot(request.list_log().slot());
    PutExtents(wanted, *read.mutable_read_log()->mutable_extents());
    SL_CO_ASSIGN(Reply reply, co_await context_.peers.Call(source, std::move(read)));
    SL_CO_ASSIGN(const Patch patch, TakePatch(reply, end));
    if (patch.extents() != wanted) co_return Malformed("other writes than those listed");
    std::vector<LogCopy::Write> writes;
    writes.reserve(lacking.size());
    for (const auto& [part, sequence] : lacking) {
      writes.push_back({sequence, part.offset, patch.At(part)});
    }
    SL_CO_TRY(co_await copy.Append(std::move(writes)));
  }
}

Result<Reply> Voter::ListLog(uint64_t epoch, const Span& from) const {
  SL_TRY(CheckPromised(epoch));
  const Geometry& geometry = replica_->geometry();
  if (!Has(geometry.data_mask(), from.slot()) || from.extents_size() != 1) {
    return Malformed("a place in a log");
  }
  Reply reply;
  const std::shared_ptr<LogCopy>& copy = replica_->copy(static_cast<int>(from.slot()));
  if (!copy) return reply;
  Extents extents;
  uint64_t bytes = 0;
  const Extent rest{from.extents(0), geometry.shard_bytes()};
  for (const auto& piece : copy->index().Within(rest, kPiecesPerList)) {
    extents.push_back(piece.extent);
    reply.add_sequences(piece.sequence);
    bytes += piece.extent.bytes;
    if (bytes >= kBytesPerList) break;
  }
  PutExtents(extents, *reply.mutable_extents());
  return reply;
}

Task<Result<Reply>> Voter::ReadLog(uint64_t epoch, Span span) {
  SL_CO_TRY(CheckPromised(epoch));
  const Geometry& geometry = replica_->geometry();
  SL_CO_ASSIGN(const Extents extents, TakeExtents(span.extents(), geometry.shard_bytes()));
  const int slot = static_cast<int>(span.slot());
  if (!Has(geometry.data_mask(), slot) || !replica_->copy(slot)) co_return Malformed("a log");
  const std::shared_ptr<LogCopy> copy = replica_->copy(slot);
  LogCopy::Index::Pieces pieces;
  for (const Extent extent : extents) {
    std::ranges::move(copy->index().Within(extent), std::back_inserter(pieces));
  }
  SL_CO_ASSIGN(Patch patch, co_await copy->Read(std::move(pieces)));
  co_return ReplyWith(std::move(patch));
}

Task<Result<Reply>> Voter::Accept(uint64_t epoch, Config config) {
  SL_CO_TRY(replica_->geometry().Check(config));
  const Semaphore::Permit lock = co_await replica_->lock().Acquire();
  SL_CO_TRY(CheckPromised(epoch));
  *replica_->state().mutable_config() = std::move(config);
  SL_CO_TRY(co_await replica_->Save());
  context_.host.note(Event::kAccepted);
  co_return Reply();
}

}  // namespace stripeline::volume
