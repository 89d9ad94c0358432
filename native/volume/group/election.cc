#include "volume/group/election.h"

#include "base/contains.h"
#include "base/log.h"
#include "volume/progress.h"

namespace stripeline::volume {

Election::Election(Context& context, std::shared_ptr<Replica> replica, uint64_t& seen_epoch,
                   Mask salvage)
    : context_(context),
      replica_(std::move(replica)),
      geometry_(replica_->geometry()),
      seen_epoch_(seen_epoch),
      salvage_(salvage),
      last_(replica_->state().config()) {}

Task<Result<Reply>> Election::Call(Member to, int slot, Request request) {
  request.set_volume(geometry_.spec().id());
  request.set_group(replica_->state().group());
  request.set_epoch(epoch_);
  request.set_to(slot);
  // Copying a long log takes as long as it takes. A peer that falls silent is abandoned anyway.
  const Millis patience = request.has_align() ? 60 * kCallPatience : kCallPatience;
  co_return co_await context_.peers.Call(std::move(to), std::move(request), patience);
}

Task<Result<Election::Outcome>> Election::Run(uint64_t& yielded_after) {
  const State& state = replica_->state();
  const uint64_t self = context_.host.self.node();
  const auto alive = std::ranges::count_if(
      last_.members(), [&](const Member& member) { return context_.peers.IsAlive(member); });
  // One that cannot win only asks what has become of the group, and disturbs nobody.
  if (alive >= geometry_.data_slots() && SlotOf(last_.members(), self, state.since())) {
    // The slot keeps two candidates' epochs apart.
    const uint64_t round = std::max(seen_epoch_, state.promised()) / Geometry::kMaxSlots + 1;
    epoch_ = round * Geometry::kMaxSlots + state.slot();
  }
  SL_CO_TRY(co_await Canvass(epoch_));
  if (removed_) co_return Outcome::kRemoved;
  if (!SlotOf(last_.members(), self, state.since())) {
    if (last_.former().empty() && last_.epoch() >= state.since()) co_return Outcome::kRetired;
    co_return MakeError(ErrorCode::kBusy, "this helper is joining or leaving it");
  }
  if (epoch_ == 0) {
    co_return MakeError(ErrorCode::kUnavailable, "only {} of its helpers answer, and it needs {}",
                        alive, geometry_.data_slots());
  }
  if (seen_epoch_ > epoch_) co_return MakeError(ErrorCode::kBusy, "another election has begun");
  SL_CO_TRY(co_await LeaveOutEstranged());
  SL_CO_TRY(CheckMajorities());
  if (OthersReachALostLog() && std::exchange(yielded_after, last_.epoch()) != last_.epoch()) {
    co_return Outcome::kYielded;
  }

  const Promises promises = PromisesOf(last_.members());
  SL_CO_ASSIGN(const Inheritance inheritance, Inherit(geometry_, last_, promises));
  Config next = last_;
  next.set_epoch(epoch_);
  next.set_leader(state.slot());
  next.clear_present();
  *next.mutable_progress() = inheritance.progress;
  for (const auto& [slot, stale] : inheritance.stale) {
    next.set_present(next.present() | Bit(slot));
    next.set_stale(slot, stale);
  }
  std::vector<LogInheritance> logs;
  for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
    logs.push_back(InheritLog(last_, promises, slot));
    next.mutable_logs(slot)->set_doubt(Has(salvage_, slot) ? 0 : logs.back().doubt);
  }
  SL_CO_TRY(co_await Replace(next, promises, inheritance));
  std::vector<Task<Status>> alignments;
  alignments.reserve(logs.size());
  for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
    alignments.push_back(AlignLog(next, slot, logs[slot], inheritance.applied.cuts(slot)));
  }
  SL_CO_TRY(co_await AllOk(context_.host.executor, std::move(alignments)));
  SL_CO_TRY(co_await Install(next));
  if (inheritance.staged != Inheritance::Staged::kNone) {
    const bool forward = inheritance.staged == Inheritance::Staged::kRolledForward;
    context_.host.note(forward ? Event::kRolledForward : Event::kRolledBack);
  }
  co_return Outcome::kWon;
}

// The answers may tell of a later configuration, whose members are then asked too.
Task<Status> Election::Canvass(uint64_t epoch) {
  while (true) {
    std::vector<Task<Status>> calls;
    for (const auto* members : {&last_.members(), &last_.former()}) {
      for (const Member& member : *members) {
        if (context_.peers.IsAlive(member) && asked_.insert(member.node()).second) {
          calls.push_back(AskForPromise(member, epoch));
        }
      }
    }
    if (calls.empty()) co_return Status();
    co_await All(context_.host.executor, std::move(calls));
  }
}

Request Election::CanvassRequest() const {
  Request request;
  Request::Canvass& canvass = *request.mutable_canvass();
  *canvass.mutable_candidate() = context_.host.self;
  canvass.mutable_candidate()->set_since(replica_->state().since());
  canvass.set_config_epoch(last_.epoch());
  return request;
}

Task<Status> Election::AskForPromise(Member member, uint64_t epoch) {
  SL_CO_ASSIGN(const Reply reply, co_await Call(member, 0, CanvassRequest()));
  const Promise& promise = reply.promise();
  removed_ = removed_ || promise.removed();
  if (promise.node() != member.node()) co_return Status();
  if (!promise.has_state() || promise.state().since() != member.since()) {
    emptied_.insert(member.node());
  }
  if (!promise.has_state()) co_return Status();

  const Config& config = promise.state().config();
  SL_CO_TRY(geometry_.Check(config));
  SL_CO_TRY(geometry_.Check(promise.staged()));
  SL_CO_TRY(geometry_.Check(promise.state().progress()));
  if (promise.state().logs_size() != geometry_.data_slots()) co_return Malformed("a promise");
  if (config.epoch() > last_.epoch() ||
      (config.epoch() == last_.epoch() && config.former().empty())) {
    last_ = config;
  }
  seen_epoch_ = std::max(seen_epoch_, promise.state().promised());
  if (!promise.granted()) {
    // It may be this member's own epoch, from before a restart.
    if (epoch != 0 && promise.state().promised() == epoch) seen_epoch_ = epoch + 1;
    co_return Status();
  }
  granted_[member.node()] = promise;
  for (const Promise::Lease& lease : promise.leases()) {
    TimePoint& end = leases_[lease.node()];
    end = std::max(end, context_.host.Now() + Millis(lease.remaining_ms()));
  }
  co_return Status();
}

Promises Election::PromisesOf(const google::protobuf::RepeatedPtrField<Member>& members) const {
  Promises promises;
  for (const auto& [node, promise] : granted_) {
    if (const auto slot = SlotOf(members, node, promise.state().since())) promises[*slot] = promise;
  }
  return promises;
}

// All who take part must reach each other. To ignore a promise is as safe as to lose it, but it
// costs redundancy, so a suspicion that is only out of date gets time to pass.
Task<Status> Election::LeaveOutEstranged() {
  Host& host = context_.host;
  const TimePoint proven = host.Now() + host.settings.silence + kHeartbeat + kTick;
  while (const std::optional<uint64_t> node = MostEstranged()) {
    const Promise& promise = granted_.at(*node);
    const int slot = static_cast<int>(promise.state().slot());
    const bool was_present = Has(last_.present(), slot);
    if (host.Now() >= proven || !was_present) {
      Log(was_present ? LogLevel::kWarning : LogLevel::kDebug,
          "volume {}: {} is left out of group {}, since not all members reach it; check its links",
          geometry_.spec().name(), last_.members(slot).name(), replica_->state().group());
      granted_.erase(*node);
      continue;
    }
    co_await host.executor.Sleep(kTick / 2);
    for (const Member& member : last_.members()) {
      const auto voter = granted_.find(member.node());
      if (voter == granted_.end() || voter->second.unreached().empty()) continue;
      SL_CO_ASSIGN(const Reply reply, co_await Call(member, 0, CanvassRequest()));
      *voter->second.mutable_unreached() = reply.promise().unreached();
    }
  }
  co_return Status();
}

std::optional<uint64_t> Election::MostEstranged() const {
  const auto blame = [&](const auto& voter) {
    const uint64_t node = voter.first;
    const Promise& promise = voter.second;
    const auto is_estranged = [&](const auto& other) {
      return Contains(promise.unreached(), other.first) || Contains(other.second.unreached(), node);
    };
    const auto count =
        node == context_.host.self.node() ? 0 : std::ranges::count_if(granted_, is_estranged);
    // The one that was left out before goes first, so that the others stay current.
    return std::tuple(count > 0, count > 0 && !HasOnlyCopy(promise), count,
                      !Has(last_.present(), promise.state().slot()));
  };
  const auto worst = std::ranges::max_element(granted_, {}, blame);
  if (worst == granted_.end() || !std::get<0>(blame(*worst))) return std::nullopt;
  return worst->first;
}

bool Election::HasOnlyCopy(const Promise& promise) const {
  const Promises promises = PromisesOf(last_.members());
  return std::ranges::any_of(BitsOf(geometry_.data_mask()), [&](int slot) {
    return InheritLog(last_, promises, slot).whole_copies == Bit(promise.state().slot());
  });
}

bool Election::OthersReachALostLog() const {
  const Promises promises = PromisesOf(last_.members());
  for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
    if (Has(salvage_, slot) || InheritLog(last_, promises, slot).doubt == 0) continue;
    for (const int holder : BitsOf(last_.logs(slot).holders())) {
      const uint64_t node = last_.members(holder).node();
      const auto reaches = [&](const auto& voter) {
        return !Contains(voter.second.unreached(), node);
      };
      const auto with_holder = std::ranges::count_if(promises, reaches) + 1;
      if (!promises.contains(holder) && with_holder >= geometry_.data_slots()) return true;
    }
  }
  return false;
}

Status Election::CheckMajorities() const {
  for (const auto* members : {&last_.members(), &last_.former()}) {
    const size_t votes = PromisesOf(*members).size();
    if (members->empty() || std::cmp_greater_equal(votes, geometry_.majority())) continue;
    return MakeError(ErrorCode::kUnavailable, "only {} of its {} helpers answer", votes,
                     geometry_.slots());
  }
  if (granted_.contains(context_.host.self.node())) return {};
  return MakeError(ErrorCode::kBusy, "this helper could not vote");
}

Task<Members> FindSpares(Context& context, Config config, std::set<uint64_t> emptied) {
  const auto is_member = [&](uint64_t node) {
    return std::ranges::count(config.members(), node, &Member::node) > 0 && !emptied.contains(node);
  };
  Members helpers = co_await context.host.network.Roster();
  // A member that has lost its disk is a spare too, and can be found without the coordinator.
  for (const Member& member : config.members()) {
    const auto listed = std::ranges::find(helpers, member.name(), &Member::name);
    if (listed == helpers.end() && !context.peers.IsSilent(member)) helpers.push_back(member);
  }
  std::vector<Task<Result<Member>>> calls;
  for (Member& helper : helpers) {
    helper.clear_node();
    calls.push_back(context.peers.Identify(helper));
  }
  const std::vector<Result<Member>> found = co_await All(context.host.executor, std::move(calls));
  Members spares;
  for (const Result<Member>& helper : found) {
    if (helper.ok() && !is_member(helper->node())) spares.push_back(*helper);
  }
  co_return spares;
}

bool MayReplace(const Peers& peers, const Config& config, int slot) {
  const Member& member = config.members(slot);
  const bool may_hold_log = std::ranges::any_of(config.logs(), [&](const LogPlace& log) {
    return log.doubt() != 0 && Has(log.holders(), slot);
  });
  return peers.IsGone(member) && !(may_hold_log && peers.IsSilent(member));
}

Task<Status> Election::Replace(Config& next, const Promises& promises,
                               const Inheritance& inheritance) {
  std::vector<int> vacant;
  for (int slot = 0; slot < geometry_.slots() && last_.former().empty(); ++slot) {
    if (!promises.contains(slot) &&
        (emptied_.contains(last_.members(slot).node()) || MayReplace(context_.peers, next, slot))) {
      vacant.push_back(slot);
    }
  }
  if (vacant.empty()) co_return Status();
  std::erase_if(emptied_, [&](uint64_t node) {
    return std::ranges::any_of(promises,
                               [&](const auto& each) { return each.second.node() == node; });
  });
  Members spares = co_await FindSpares(context_, last_, emptied_);
  for (const int slot : vacant) {
    const uint64_t seed = geometry_.spec().id() + replica_->state().group();
    std::optional<Member> spare = ChooseSpare(next, slot, spares, seed);
    if (!spare) break;
    std::erase_if(spares, [&](const Member& each) { return each.node() == spare->node(); });
    Request request;
    *request.mutable_join()->mutable_spec() = geometry_.spec();
    *request.mutable_join()->mutable_config() = last_;
    const Result<Reply> joined = co_await Call(*spare, slot, std::move(request));
    if (!joined.ok()) continue;
    Log(LogLevel::kInfo, "volume {}: {} takes the place of {} in group {}", geometry_.spec().name(),
        spare->name(), last_.members(slot).name(), replica_->state().group());
    context_.host.note(Event::kReplaced);
    spare->set_since(epoch_);
    *next.mutable_members(slot) = *spare;
    *next.mutable_former() = last_.members();
    next.set_present(next.present() | Bit(slot));
    next.set_stale(slot, MissedRegions(NoProgress(geometry_), inheritance.progress, slot));
  }
  co_return Status();
}

Task<Status> Election::AlignLog(Config& next, int slot, LogInheritance log, uint64_t cut) {
  LogPlace& place = *next.mutable_logs(slot);
  const LogPlace fresh = PlaceLog(geometry_, next, slot);
  const int head = static_cast<int>(fresh.head());
  place.set_head(head);
  if (place.doubt() != 0) co_return Status();

  Request request;
  Request::Align& align = *request.mutable_align();
  align.set_slot(slot);
  align.set_since(place.since());
  align.set_cut(cut);
  const auto draw_from = [&](Mask sources) {
    align.clear_sources();
    align.clear_source_slots();
    for (const int source : BitsOf(sources)) {
      *align.add_sources() = next.members(source);
      align.add_source_slots(source);
    }
  };
  if (place.since() != 0) draw_from(log.whole_copies & ~Bit(head));
  SL_CO_ASSIGN(const Reply aligned, co_await Call(next.members(head), head, request));

  draw_from(aligned.marks() == 0 ? 0 : Bit(head));
  align.set_marks(aligned.marks());
  std::vector<Task<Result<Reply>>> calls;
  for (const int other : BitsOf((fresh.holders() | fresh.witnesses()) & ~Bit(head))) {
    align.set_as_witness(Has(fresh.witnesses(), other));
    calls.push_back(Call(next.members(other), other, request));
  }
  SL_CO_TRY(co_await AllOk(context_.host.executor, std::move(calls)));
  place = fresh;
  place.set_since(epoch_);
  co_return Status();
}

Task<Status> Election::Install(const Config& next) {
  Executor& executor = context_.host.executor;
  Request accept;
  *accept.mutable_accept() = next;
  Request begin;
  begin.mutable_begin();
  std::vector<Task<Result<Reply>>> accepts;
  std::vector<Task<Result<Reply>>> begins;
  for (const int slot : BitsOf(next.present())) {
    accepts.push_back(Call(next.members(slot), slot, accept));
    begins.push_back(Call(next.members(slot), slot, begin));
  }
  for (const auto& [slot, promise] : PromisesOf(last_.former())) {
    if (!SlotOf(next.members(), promise.node(), promise.state().since())) {
      accepts.push_back(Call(last_.former(slot), slot, accept));
    }
  }
  SL_CO_TRY(co_await AllOk(executor, std::move(accepts)));

  // A member that has promised uses its lease no more.
  const auto has_promised = [&](const Member& member) { return granted_.contains(member.node()); };
  if (std::ranges::all_of(last_.members(), has_promised) &&
      std::ranges::all_of(last_.former(), has_promised)) {
    leases_.erase(0);
  }
  for (const auto& [node, end] : leases_) {
    if (!granted_.contains(node)) co_await executor.Sleep(end - executor.Now());
  }
  co_return co_await AllOk(executor, std::move(begins));
}

}  // namespace stripeline::volume
