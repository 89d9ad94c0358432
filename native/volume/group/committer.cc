#include "volume/group/committer.h"

#include "volume/progress.h"

namespace stripeline::volume {
namespace {

using update::CommitScheme;
using update::DirtyStripe;
using wire::volume::Route;

// Planning shares its thread with writes.
constexpr size_t kStripesBetweenPauses = 32;

void PutFlow(const update::Flow& flow, wire::volume::Flow& out) {
  out.set_node(flow.node);
  out.set_coefficient(flow.coefficient);
  if (flow.terms.empty()) out.set_slot(flow.block);
  for (const update::Flow& term : flow.terms) PutFlow(term, *out.add_terms());
}

// Stripes with the same plan travel together.
class Routes {
 public:
  void Add(uint64_t stripe, update::CommitPlan plan) {
    auto same = std::ranges::find(plans_, plan.flows, &Plan::flows);
    if (same == plans_.end()) same = plans_.insert(same, {std::move(plan.flows)});
    same->stripes.push_back(stripe);
  }

  void PutFor(int parity, Request::Stage& stage) const {
    for (const Plan& plan : plans_) {
      Route& route = *stage.add_routes();
      route.set_batch(stage.batch().id());
      route.set_number(stage.routes_size());
      route.mutable_stripes()->Add(plan.stripes.begin(), plan.stripes.end());
      PutFlow(plan.flows.at(parity), *route.mutable_flow());
    }
  }

 private:
  struct Plan {
    std::map<int, update::Flow> flows;
    std::vector<uint64_t> stripes;
  };
  std::vector<Plan> plans_;
};

}  // namespace

Committer::Committer(Term& term)
    : term_(term),
      scheme_(term.geometry.spec().selective() ? CommitScheme::kSelective
                                               : CommitScheme::kCheapest),
      grouping_(term.geometry.data_slots(), scheme_),
      last_batch_(FirstIdOf(term.config.epoch())) {}

Task<Result<Mask>> Committer::Commit(Demand demand) {
  const Semaphore::Permit permit = co_await term_.context.leading.Acquire();
  if (EpochOf(last_batch_ + 2) != term_.config.epoch()) {
    co_return term_.End(MakeError(ErrorCode::kBusy, "its batch numbers are used up"));
  }
  Batch batch;
  batch.set_id(++last_batch_);
  const std::vector<int> slots = BitsOf(demand.asked);
  std::vector<Task<Result<Reply>>> calls;
  for (const int slot : slots) {
    Request request;
    Request::Cut& cut = *request.mutable_cut();
    cut.set_batch(batch.id());
    cut.set_slot(slot);
    cut.set_evict(Has(demand.evict, slot));
    cut.set_drain(Has(demand.drain, slot));
    cut.set_resume(Has(demand.resume, slot));
    calls.push_back(term_.Call(HeadOf(slot), std::move(request)));
  }
  const std::vector<Result<Reply>> cuts = co_await All(term_.host.executor, std::move(calls));

  Mask more = 0;
  Deltas deltas;
  uint64_t page_bytes = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    SL_CO_TRY(cuts[i]);
    if (cuts[i]->more()) more |= Bit(slots[i]);
    SL_CO_ASSIGN(Extents extents, TakeExtents(cuts[i]->extents(), term_.geometry.shard_bytes()));
    page_bytes += update::TotalBytes(update::RoundOut(extents, kPageBytes));
    if (extents.empty() || page_bytes > kMaxBatchBytes) continue;
    batch.add_cuts(cuts[i]->sequence());
    deltas[slots[i]] = std::move(extents);
  }
  if (deltas.empty()) co_return more;
  const Stripes stripes = StripesOf(deltas);
  // Degraded reads wait for a batch.
  const bool is_whole = term_.config.present() == FirstBits(term_.geometry.slots());
  const Millis leisure = is_whole ? demand.leisure.Left(term_.host) : Millis();
  SL_CO_TRY(co_await Run(std::move(batch), std::move(deltas), stripes, leisure));
  term_.host.note(Event::kCommitted);
  SL_CO_TRY(co_await Regroup(stripes));
  co_return more;
}

DirtyStripe Committer::CleanStripe() const {
  DirtyStripe stripe{.parities = BitsOf(term_.config.present() & term_.geometry.parity_mask())};
  const auto& members = term_.config.members();
  for (const Member& member : members) {
    const auto first = std::ranges::find(members, member.rack(), &Member::rack);
    stripe.racks.push_back(static_cast<int>(first - members.begin()));
  }
  return stripe;
}

Committer::Stripes Committer::StripesOf(const Deltas& deltas) const {
  const Geometry& geometry = term_.geometry;
  const DirtyStripe clean = CleanStripe();
  Stripes stripes;
  for (const auto& [slot, extents] : deltas) {
    for (const Extent run : update::RoundOut(extents, geometry.spec().block_bytes())) {
      for (uint64_t number = geometry.StripeAt(run.offset); number < geometry.StripeAt(run.end());
           ++number) {
        stripes.try_emplace(number, clean)
            .first->second.deltas.push_back(
                {slot, HeadOf(slot), update::Clip(extents, geometry.Block(number))});
      }
    }
  }
  return stripes;
}

Task<Status> Committer::Run(Batch batch, Deltas deltas, const Stripes& stripes, Millis leisure) {
  const Geometry& geometry = term_.geometry;
  for (const auto& [slot, extents] : deltas) {
    batch.set_changed(batch.changed() | Bit(slot));
    batch.set_regions(batch.regions() | geometry.RegionsOf(extents));
  }
  Routes routes;
  size_t planned = 0;
  for (const auto& [number, stripe] : stripes) {
    routes.Add(number, update::PlanCommit(geometry.code(), stripe, scheme_));
    if (++planned % kStripesBetweenPauses == 0) co_await term_.host.executor.Sleep({});
  }

  const Mask shards = term_.config.present() & (batch.changed() | geometry.parity_mask());
  std::vector<Task<Result<Reply>>> stages;
  for (const int slot : BitsOf(shards)) {
    Request request;
    request.set_leisure_ms(leisure.count());
    Request::Stage& stage = *request.mutable_stage();
    *stage.mutable_batch() = batch;
    if (slot >= geometry.data_slots()) {
      routes.PutFor(slot, stage);
    } else {
      Route& own = *stage.add_routes();
      own.set_batch(batch.id());
      PutFlow({.node = HeadOf(slot), .block = slot}, *own.mutable_flow());
    }
    stages.push_back(term_.Call(slot, std::move(request)));
  }
  SL_CO_TRY(co_await AllOk(term_.host.executor, std::move(stages)));
  Request decide;
  decide.set_decide(batch.id());
  decide.set_leisure_ms(leisure.count());
  SL_CO_TRY(co_await term_.CallEach(shards, std::move(decide)));
  co_return co_await Announce(std::move(batch));
}

Task<Status> Committer::Announce(Batch batch) {
  Request done;
  *done.mutable_done() = std::move(batch);
  co_return co_await term_.CallEach(term_.config.present(), std::move(done));
}

Task<Status> Committer::Regroup(const Stripes& stripes) {
  const Geometry& geometry = term_.geometry;
  if (!geometry.spec().grouping() || term_.config.present() != FirstBits(geometry.slots())) {
    co_return Status();
  }
  std::optional<uint64_t> due;
  size_t noted = 0;
  for (const auto& [number, stripe] : stripes) {
    grouping_.Note(number, stripe);
    if (grouping_.Due(number)) due = number;
    if (++noted % kStripesBetweenPauses == 0) co_await term_.host.executor.Sleep({});
  }
  if (!due || !grouping_.Due(*due) || term_.progress.orders_size() >= kMaxMovedStripes) {
    co_return Status();
  }
  co_return co_await Move(*due, *grouping_.Due(*due));
}

Task<Result<std::array<Reply, 2>>> Committer::AskBothHeads(uint64_t batch, uint64_t stripe,
                                                           std::array<int, 2> slots) {
  std::array<Reply, 2> replies;
  for (size_t i = 0; i < 2; ++i) {
    Request request;
    Request::Exchange& exchange = *request.mutable_exchange();
    exchange.set_batch(batch);
    exchange.set_slot(slots[i]);
    exchange.set_stripe(stripe);
    exchange.set_other(slots[1 - i]);
    SL_CO_ASSIGN(replies[i], co_await term_.Call(HeadOf(slots[i]), std::move(request)));
  }
  co_return replies;
}

// A move is a batch like any other: each slot takes the other's bytes, and the order changes with
// them.
Task<Status> Committer::Move(uint64_t stripe, update::Grouping::Swap swap) {
  const std::array<int, 2> slots = {std::min(swap.dirty, swap.clean),
                                    std::max(swap.dirty, swap.clean)};
  SL_CO_ASSIGN(const auto weights, co_await AskBothHeads(0, stripe, slots));
  if (weights[0].more() || weights[1].more() ||
      !grouping_.Pays(stripe, CleanStripe(), weights[0].bytes() + weights[1].bytes())) {
    co_return Status();
  }
  Batch batch;
  batch.set_id(++last_batch_);
  SL_CO_ASSIGN(const auto cuts, co_await AskBothHeads(batch.id(), stripe, slots));
  if (cuts[0].more() || cuts[1].more()) co_return co_await Announce(Batch());

  Deltas deltas;
  for (size_t i = 0; i < 2; ++i) {
    SL_CO_ASSIGN(deltas[slots[i]], TakeExtents(cuts[i].extents(), term_.geometry.shard_bytes()));
    batch.add_cuts(0);
  }
  wire::volume::Order& order = *batch.mutable_order() = OrderOf(term_.progress, stripe);
  order.set_batch(batch.id());
  std::iter_swap(std::ranges::find(*order.mutable_slots(), slots[0]),
                 std::ranges::find(*order.mutable_slots(), slots[1]));
  const Stripes stripes = StripesOf(deltas);
  SL_CO_TRY(co_await Run(std::move(batch), std::move(deltas), stripes, Millis()));
  grouping_.Forget(stripe);
  term_.host.note(Event::kMoved);
  co_return Status();
}

}  // namespace stripeline::volume
