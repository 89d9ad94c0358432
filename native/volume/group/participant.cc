#include "volume/group/participant.h"

#include "coding/fingerprint.h"
#include "volume/group/decoder.h"
#include "volume/progress.h"

namespace stripeline::volume {
namespace {

// Enough pieces at once to keep a chain's links busy.
constexpr uint64_t kPieceBytes = 256 * kKiB;
constexpr size_t kPiecesPerStep = 32;

// The data slot whose deltas a flow only passes on.
std::optional<uint32_t> SlotPassedOn(const wire::volume::Flow& flow) {
  if (flow.terms().empty()) return flow.slot();
  const bool passes = flow.terms_size() == 1 && flow.terms(0).coefficient() == 1;
  return passes ? SlotPassedOn(flow.terms(0)) : std::nullopt;
}

}  // namespace

Participant::Value Participant::LocalDeltas(const Route& route, int slot) const {
  const auto head = heads_.find(slot);
  const Patch* deltas = head == heads_.end() ? nullptr : head->second->DeltasOf(route.batch());
  if (deltas == nullptr) return Malformed("deltas that were never cut");
  if (route.stripes().empty()) return std::make_shared<const Patch>(*deltas);
  Extents blocks;
  for (const uint64_t stripe : route.stripes()) {
    update::Extend(blocks, term_.geometry.Block(stripe));
  }
  return std::make_shared<const Patch>(deltas->Within(blocks));
}

Task<Participant::Value> Participant::Evaluate(const Route& route, const Flow& flow) {
  if (flow.node() != static_cast<uint32_t>(term_.slot)) {
    const std::optional<uint32_t> slot = SlotPassedOn(flow);
    if (!slot) co_return co_await FetchFromPeer(route, flow);
    const auto [place, is_first] =
        fetched_.try_emplace({route.number(), *slot}, term_.host.executor);
    const Future<Value> deltas = place->second;
    if (is_first) deltas.Set(co_await FetchFromPeer(route, flow));
    co_await deltas.Await();
    co_return deltas.value();
  }
  if (flow.terms().empty()) co_return LocalDeltas(route, static_cast<int>(flow.slot()));
  std::vector<Task<Value>> terms;
  Row coefficients;
  for (const Flow& term : flow.terms()) {
    terms.push_back(Evaluate(route, term));
    coefficients.push_back(term.coefficient());
  }
  co_return co_await SumUp(std::move(terms), std::move(coefficients));
}

Task<Participant::Value> Participant::FetchFromPeer(const Route& route, const Flow& flow) {
  Request request;
  Route& asked = *request.mutable_fetch();
  asked.set_leisure_ms(route.leisure_ms());
  asked.set_batch(route.batch());
  asked.set_number(route.number());
  *asked.mutable_stripes() = route.stripes();
  *asked.mutable_flow() = flow;
  SL_CO_ASSIGN(Reply reply, co_await term_.Call(static_cast<int>(flow.node()), std::move(request)));
  SL_CO_ASSIGN(Patch patch, TakePatch(reply, term_.geometry.shard_bytes()));
  co_return std::make_shared<const Patch>(std::move(patch));
}

Task<Participant::Value> Participant::SumUp(std::vector<Task<Value>> terms, Row coefficients) {
  const std::vector<Value> values = co_await All(term_.host.executor, std::move(terms));
  if (values.size() == 1 && coefficients.front() == 1) co_return values.front();
  Extents extents;
  for (const Value& value : values) {
    SL_CO_TRY(value);
    extents = update::Union(extents, (*value)->extents());
  }
  Patch sum(std::move(extents));
  for (size_t i = 0; i < values.size(); ++i) sum.Add(coefficients[i], **values[i]);
  co_return std::make_shared<const Patch>(std::move(sum));
}

Task<Result<Reply>> Participant::Fetch(Route route) {
  SL_CO_ASSIGN(const std::shared_ptr<const Patch> value, co_await Evaluate(route, route.flow()));
  co_return ReplyWith(*value);
}

// The shards take turns, since they may share a machine or a disk.
Task<Status> Participant::AwaitOwnMoment(Millis leisure) {
  if (leisure > Millis()) {
    co_await term_.host.executor.Sleep(leisure * term_.slot / term_.geometry.slots() / 2);
  }
  co_return Status();
}

Task<Result<Reply>> Participant::Stage(Request::Stage stage, Leisure leisure) {
  SL_CO_TRY(term_.geometry.Check(stage.batch()));
  const Semaphore::Permit permit = co_await term_.context.staging.Acquire();
  std::vector<Task<Value>> parts;
  const Millis left = leisure.Left(term_.host);
  for (Route& route : *stage.mutable_routes()) {
    route.set_leisure_ms(left.count());
    parts.push_back(Evaluate(route, route.flow()));
  }
  Row ones(parts.size(), 1);
  SL_CO_ASSIGN(const std::shared_ptr<const Patch> deltas,
               co_await SumUp(std::move(parts), std::move(ones)));
  SL_CO_TRY(co_await AwaitOwnMoment(left));
  const Semaphore::Permit lock = co_await term_.replica->lock().Acquire();
  SL_CO_TRY(term_.outcome());
  SL_CO_ASSIGN(const Extents damaged, co_await term_.replica->Stage(stage.batch(), *deltas));
  ReportDamage(term_, damaged);
  co_return Reply();
}

Task<Result<Reply>> Participant::Decide(uint64_t batch, Leisure leisure) {
  fetched_.clear();
  SL_CO_TRY(co_await AwaitOwnMoment(leisure.Left(term_.host)));
  const Semaphore::Permit permit = co_await term_.context.staging.Acquire();
  const Semaphore::Permit lock = co_await term_.replica->lock().Acquire();
  SL_CO_TRY(term_.outcome());
  const std::optional<Batch>& staged = term_.replica->staged();
  if (!staged || staged->id() != batch) co_return Malformed("a batch that was never staged");
  SL_CO_TRY(co_await term_.replica->ApplyStaged(leisure.Left(term_.host)));
  co_return Reply();
}

Result<Reply> Participant::Done(const Batch& batch) {
  SL_TRY(term_.geometry.Check(batch));
  fetched_.clear();
  Advance(term_.progress, batch);
  for (const int slot : BitsOf(batch.changed())) {
    if (const auto& copy = term_.replica->copy(slot)) copy->Commit(term_.progress.cuts(slot));
  }
  for (const auto& [slot, head] : heads_) head->EndBatch();
  term_.changed.Raise();
  return Reply();
}

Extents Participant::NextStalePieces() {
  Extents pieces;
  for (const int number : BitsOf(term_.replica->state().stale())) {
    const Extent region = term_.geometry.Region(number);
    for (uint64_t offset = std::max(region.offset, term_.replica->rebuilt_to);
         offset < region.end(); offset += kPieceBytes) {
      if (pieces.size() == kPiecesPerStep) return pieces;
      pieces.push_back(update::Overlap({offset, kPieceBytes}, region));
    }
  }
  return pieces;
}

// Batches go on changing the shard between steps. Where it is still stale they add to garbage,
// which a later step replaces.
Task<Result<Reply>> Participant::Rebuild(Span damage) {
  const Geometry& geometry = term_.geometry;
  Replica& replica = *term_.replica;
  SL_CO_ASSIGN(const Extents damaged, TakeExtents(damage.extents(), geometry.shard_bytes()));
  const Semaphore::Permit permit = co_await term_.context.sweeping.Acquire();
  const Extents pieces =
      damaged.empty() ? NextStalePieces() : update::RoundOut(damaged, kPageBytes);
  std::vector<Task<Result<Decoded>>> decodes;
  for (const Extent piece : pieces) decodes.push_back(Decode(term_, term_.slot, Extents(1, piece)));
  const std::vector<Result<Decoded>> parts = co_await All(term_.host.executor, std::move(decodes));
  Decoded whole;
  for (const Result<Decoded>& part : parts) {
    SL_CO_TRY(part);
    for (const Extent run : part->patch.extents())
      whole.patch.Append(run.offset, part->patch.At(run));
    whole.lost = update::Union(whole.lost, part->lost);
    whole.next_data = part->next_data;
  }
  Mask finished = 0;
  uint64_t rebuilt_to = replica.rebuilt_to;
  if (damaged.empty() && !pieces.empty()) {
    const uint64_t own_next = co_await replica.NextData(pieces.back().end());
    rebuilt_to = std::max(pieces.back().end(), std::min(whole.next_data, own_next));
  }
  for (const int region : BitsOf(replica.state().stale())) {
    if (geometry.Region(region).end() <= rebuilt_to) finished |= Bit(region);
  }
  const Extents range = update::Union(pieces, Extents());
  const Semaphore::Permit lock = co_await replica.lock().Acquire();
  SL_CO_TRY(term_.outcome());
  SL_CO_TRY(co_await replica.Rebuild(range, whole.patch, whole.lost, finished));
  replica.rebuilt_to = rebuilt_to;
  Reply reply;
  reply.set_more(replica.state().stale() != 0);
  reply.set_healed(update::TotalBytes(range) - update::TotalBytes(whole.lost));
  co_return reply;
}

Task<Result<Reply>> Participant::Digest(Request::Sweep sweep) {
  const Extents range = update::Clip({{0, term_.geometry.shard_bytes()}},
                                     {sweep.offset(), std::min(sweep.bytes(), kMaxBatchBytes)});
  Reply reply;
  if ((term_.replica->state().stale() & term_.geometry.RegionsOf(range)) != 0) {
    reply.set_unfit(term_.slot + 1);
    co_return reply;
  }
  const Semaphore::Permit permit = co_await term_.context.sweeping.Acquire();
  const Replica::Reading reading = co_await term_.replica->Read(range);
  Fingerprinter fingerprinter(sweep.seed());
  for (const Extent run : reading.patch.extents()) {
    fingerprinter.Absorb(run.offset - sweep.offset(), reading.patch.At(run));
  }
  const stripeline::Digest digest = fingerprinter.Finish();
  reply.set_data(digest.data(), digest.size());
  PutExtents(reading.damaged, *reply.mutable_extents());
  reply.set_next(reading.next_data);
  reply.set_bytes(reading.patch.packed().size());
  co_return reply;
}

}  // namespace stripeline::volume
