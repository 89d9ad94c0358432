// What a group does unasked: it notices that its members have changed, and calls elections.
#include "base/log.h"
#include "volume/group/election.h"
#include "volume/group/group.h"

namespace stripeline::volume {
namespace {

// Members stand in turn, from the last leader on, so that usually only one does.
constexpr Millis kTurnInterval{200};
constexpr Millis kFirstBackoff{50};
constexpr int kMostDoublings = 5;
constexpr Millis kSoundTerm{3000};
// How often a member makes sure that the group has not gone on without it.
constexpr Millis kAuditInterval{30'000};
constexpr Millis kLongestWelcomeInterval{16'000};

Task<Status> CallAndForget(Peers& peers, Member to, Request request) {
  SL_CO_TRY(co_await peers.Call(std::move(to), std::move(request)));
  co_return Status();
}

}  // namespace

void Group::Start() {
  // Whoever has asked it to join is about to call.
  ScheduleElection(replica_->state().begun() == 0 ? kTurnInterval : Millis(0));
  host_.executor.Spawn(Watch(shared_from_this()));
}

Request Group::Addressed(uint64_t epoch) const {
  Request request;
  request.set_volume(replica_->state().spec().id());
  request.set_group(replica_->state().group());
  request.set_epoch(epoch);
  return request;
}

void Group::OnEnd(const Error& cause) {
  const Term& term = *parts_->term;
  const State& state = replica_->state();
  trouble_ = cause.message;
  failures_ = host_.Now() > term.began + kSoundTerm ? 0 : failures_ + 1;
  ScheduleElection({});
  if (state.promised() != term.config.epoch()) return;
  Log(LogLevel::kInfo, "volume {}: epoch {} of group {} ends: {}", state.spec().name(),
      term.config.epoch(), state.group(), cause.message);
  if (parts_->leader) return;
  Request request = Addressed(term.config.epoch());
  request.set_to(term.config.leader());
  request.mutable_nudge()->set_ended(true);
  const Member& leader = term.config.members(static_cast<int>(term.config.leader()));
  host_.executor.Spawn(CallAndForget(context_.peers, leader, std::move(request)));
}

void Group::ScheduleElection(Millis delay) {
  const Config& config = replica_->state().config();
  for (int slot = static_cast<int>(config.leader()); slot != replica_->slot();
       slot = (slot + 1) % config.members_size()) {
    if (context_.peers.IsAlive(config.members(slot))) delay += kTurnInterval;
  }
  if (failures_ > 0) {
    const Millis backoff = kFirstBackoff * (1 << std::min(failures_ - 1, kMostDoublings));
    delay += backoff / 2 + Millis(host_.random() % (backoff.count() / 2));
  }
  next_election_ = host_.Now() + delay;
  changed_.Raise();
}

Task<Status> Group::Watch(std::shared_ptr<Group> self) {
  while (!stopped_ && host_.failure.ok()) {
    const Config& config = replica_->state().config();
    for (const Member& member : config.members()) context_.peers.Watch(member);
    for (const Member& member : config.former()) context_.peers.Watch(member);
    if (IsRunning()) {
      std::ignore = co_await self->WatchTerm(parts_);
    } else if (host_.Now() >= next_election_) {
      std::ignore = co_await Stand();
    }
    const TimePoint tick = host_.Now() + kTick;
    co_await changed_.Wait(IsRunning() ? tick : std::min(tick, next_election_));
  }
  co_return Status();
}

Task<Status> Group::WatchTerm(std::shared_ptr<Parts> parts) {
  Term& term = *parts->term;
  const Config& config = term.config;
  for (const auto& [slot, head] : parts->heads) head->Tick();
  if (replica_->Distrust(&LogCopy::damaged)) {
    co_return term.End(MakeError(ErrorCode::kCorrupt, "a copy of a log is damaged"));
  }
  for (const int slot : BitsOf(parts->leader ? config.present() : Bit(config.leader()))) {
    const Member& member = config.members(slot);
    if (context_.peers.IsAlive(member)) continue;
    co_return term.End(MakeError(ErrorCode::kUnavailable, "{} does not answer", member.name()));
  }
  if (host_.Now() >= std::max(next_audit_, term.began + kAuditInterval)) {
    next_audit_ = host_.Now() + kAuditInterval;
    Request request;
    request.mutable_check();
    const Mask others = config.present() & ~Bit(term.slot);
    term.Tell(std::countr_zero(parts->leader ? others : Bit(config.leader())), std::move(request));
  }
  if (parts->leader) co_return co_await WatchAbsent(term);
  co_return Status();
}

// One that answers pings but cannot take part is tried less and less often.
Task<Status> Group::WatchAbsent(Term& term) {
  const Config& config = term.config;
  const Mask absent = FirstBits(term.geometry.slots()) & ~config.present();
  if (absent == 0) welcome_interval_ = {};
  if (absent == 0 || host_.Now() < next_welcome_) co_return Status();
  std::optional<Error> news;
  bool is_vacant = false;
  for (const int slot : BitsOf(absent)) {
    const Member& member = config.members(slot);
    if (context_.peers.IsAlive(member)) {
      news = MakeError(ErrorCode::kBusy, "{} is back", member.name());
    }
    is_vacant = is_vacant || MayReplace(context_.peers, config, slot);
  }
  if (!news && is_vacant) {
    next_welcome_ = host_.Now() + 2 * kHeartbeat;
    const Members spares = co_await FindSpares(context_, config, std::set<uint64_t>());
    if (!spares.empty()) news = MakeError(ErrorCode::kBusy, "there is a spare for a lost member");
  }
  if (!news) co_return Status();
  welcome_interval_ = std::clamp(2 * welcome_interval_, kHeartbeat, kLongestWelcomeInterval);
  next_welcome_ = host_.Now() + welcome_interval_;
  co_return term.End(*news);
}

Task<Status> Group::Stand() {
  const State& state = replica_->state();
  const Member candidate = voter_.candidate();
  const uint64_t promised = state.promised();
  if (candidate.node() != 0 && candidate.node() != host_.self.node() &&
      context_.peers.IsAlive(candidate)) {
    Request request = Addressed(promised);
    request.mutable_check();
    const Result<Reply> reply =
        co_await context_.peers.Call(candidate, std::move(request), host_.settings.silence);
    if (IsRunning() || state.promised() != promised || (reply.ok() && reply->more())) {
      ScheduleElection(kTurnInterval);
      co_return Status();
    }
  }
  standing_ = true;
  Election election(context_, replica_, seen_epoch_, std::exchange(salvage_, 0));
  const Result<Election::Outcome> outcome = co_await election.Run(yielded_after_);
  standing_ = false;
  if (stopped_ || (outcome.ok() && *outcome == Election::Outcome::kWon)) co_return Status();
  if (outcome.ok() && *outcome == Election::Outcome::kYielded) {
    // Long enough for another to find that it must leave this one out.
    ScheduleElection(2 * host_.settings.silence + kLease);
    co_return Status();
  }
  if (outcome.ok()) {
    const bool removed = *outcome == Election::Outcome::kRemoved;
    co_return co_await on_departure_(shared_from_this(),
                                     removed ? Departure::kRemoved : Departure::kRetired);
  }
  if (IsRunning() && parts_->leader) parts_->term->End(outcome.error());
  if (std::exchange(trouble_, outcome.error().message) != outcome.error().message) {
    Log(outcome.error().code == ErrorCode::kUnavailable ? LogLevel::kWarning : LogLevel::kDebug,
        "volume {}: group {} cannot run: {}", state.spec().name(), state.group(), trouble_);
  }
  ++failures_;
  ScheduleElection({});
  co_return Status();
}

}  // namespace stripeline::volume
