// A group's requests. group_watch.cc has what it does unasked.
#include "volume/group/group.h"

#include "base/log.h"
#include "volume/group/decoder.h"

namespace stripeline::volume {
namespace {

std::optional<uint32_t> HeadAskedFor(const Request& request) {
  if (request.has_read()) return request.read().slot();
  if (request.has_write()) return request.write().slot();
  if (request.has_cut()) return request.cut().slot();
  if (request.has_exchange()) return request.exchange().slot();
  return std::nullopt;
}

// Clients name no slot, and a candidate may not know it.
bool NamesSlot(const Request& request) {
  return request.call_case() >= Request::kAppend && !request.has_canvass() && !request.has_check();
}

}  // namespace

Group::Parts::Parts(std::shared_ptr<Term> running)
    : term(std::move(running)), participant(*term, heads) {
  for (int slot = 0; slot < term->geometry.data_slots(); ++slot) {
    if (std::cmp_equal(term->config.logs(slot).head(), term->slot)) {
      heads[slot] = std::make_shared<Head>(term, slot);
    }
  }
  if (std::cmp_equal(term->config.leader(), term->slot)) leader = std::make_shared<Leader>(term);
}

Group::Group(Context& context, std::shared_ptr<Replica> replica, OnDeparture on_departure)
    : context_(context),
      host_(context.host),
      replica_(std::move(replica)),
      on_departure_(std::move(on_departure)),
      voter_(context, replica_),
      last_begun_(replica_->state().config().epoch()),
      changed_(host_.executor) {}

Task<Status> Group::Stop() {
  stopped_ = true;
  changed_.Raise();
  if (parts_) {
    parts_->term->Disown();
    parts_->term->End(MakeError(ErrorCode::kBusy, "{} has left the group", host_.self.name()));
  }
  voter_.Dismiss();
  const Semaphore::Permit lock = co_await replica_->lock().Acquire();
  co_return Status();
}

Task<Result<Reply>> Group::Handle(Request request) {
  const uint64_t epoch = request.epoch();
  if (stopped_ || (NamesSlot(request) && std::cmp_not_equal(request.to(), replica_->slot()))) {
    co_return MakeError(ErrorCode::kBusy, "{} has no such place in the group", host_.self.name());
  }
  if (request.has_canvass()) co_return co_await voter_.Canvass(epoch, request.canvass());
  if (request.has_align()) co_return co_await voter_.Align(epoch, request.align());
  if (request.has_list_log()) co_return voter_.ListLog(epoch, request.list_log());
  if (request.has_read_log()) co_return co_await voter_.ReadLog(epoch, request.read_log());
  if (request.has_accept()) co_return co_await voter_.Accept(epoch, request.accept());
  if (request.has_begin()) co_return co_await Begin(epoch);
  if (request.has_check() && standing_) {
    Reply reply;
    reply.set_more(true);
    co_return reply;
  }

  // Others may have begun a moment sooner.
  const State& state = replica_->state();
  const TimePoint deadline = host_.Now() + host_.settings.silence;
  while (epoch > last_begun_ && epoch == state.promised() && epoch == state.config().epoch() &&
         !request.has_check() && host_.Now() < deadline) {
    co_await changed_.Wait(deadline);
  }
  if (IsRunning() && parts_->term->config.epoch() == epoch) {
    co_return co_await HandleInTerm(std::move(request));
  }
  co_return MakeError(ErrorCode::kBusy, "group {} is not running on {}: {}", state.group(),
                      host_.self.name(), IsRunning() ? "its epoch has changed" : trouble_);
}

Task<Result<Reply>> Group::Begin(uint64_t epoch) {
  const Semaphore::Permit lock = co_await replica_->lock().Acquire();
  SL_CO_TRY(voter_.CheckPromised(epoch));
  const State& state = replica_->state();
  if (state.config().epoch() != epoch || state.begun() == epoch) co_return Malformed("a beginning");
  SL_CO_TRY(co_await replica_->Begin());
  if (stopped_) co_return MakeError(ErrorCode::kBusy, "{} has left the group", host_.self.name());
  const auto term =
      std::make_shared<Term>(context_, replica_, [this](const Error& cause) { OnEnd(cause); });
  parts_ = std::make_shared<Parts>(term);
  voter_.Follow(term);
  last_begun_ = epoch;
  salvage_ = 0;
  changed_.Raise();
  if (parts_->leader) {
    Log(LogLevel::kInfo, "volume {}: leading group {} in epoch {}, with {} of {} helpers",
        state.spec().name(), state.group(), epoch, std::popcount(term->config.present()),
        term->geometry.slots());
    parts_->leader->Start();
  }
  co_return Reply();
}

Task<Result<Reply>> Group::HandleInTerm(Request request) {
  const std::shared_ptr<Parts> parts = parts_;
  Term& term = *parts->term;
  Participant& participant = parts->participant;
  if (const std::optional<uint32_t> slot = HeadAskedFor(request)) {
    const auto head = parts->heads.find(static_cast<int>(*slot));
    if (head != parts->heads.end())
      co_return co_await ServeAsHead(head->second, std::move(request));
    co_return MakeError(ErrorCode::kBusy, "{} does not serve that block", host_.self.name());
  }
  if (request.has_append()) co_return co_await term.Append(std::move(*request.mutable_append()));
  if (request.has_sum()) co_return co_await AddShare(term, request.sum());
  if (request.has_mark()) co_return co_await KeepMarks(request.mark());
  if (request.has_fetch()) co_return co_await participant.Fetch(request.fetch());
  if (request.has_stage())
    co_return co_await participant.Stage(request.stage(), Leisure(host_, request));
  if (request.has_decide())
    co_return co_await participant.Decide(request.decide(), Leisure(host_, request));
  if (request.has_done()) co_return participant.Done(request.done());
  if (request.has_rebuild()) co_return co_await participant.Rebuild(request.rebuild());
  if (request.has_digest()) co_return co_await participant.Digest(request.digest());
  if (request.has_lease()) voter_.GrantLease(request.lease());
  if (request.has_lease() || request.has_check()) co_return Reply();
  co_return co_await ServeAsLeader(parts, std::move(request));
}

Task<Result<Reply>> Group::ServeAsHead(std::shared_ptr<Head> head, Request request) {
  if (request.has_write()) co_return co_await head->Write(std::move(*request.mutable_write()));
  if (request.has_read()) co_return co_await head->Read(request.read());
  if (request.has_cut()) co_return co_await head->Cut(request.cut());
  co_return co_await head->Exchange(request.exchange());
}

Task<Result<Reply>> Group::ServeAsLeader(std::shared_ptr<Parts> parts, Request request) {
  if (!parts->leader) {
    co_return MakeError(ErrorCode::kBusy, "{} does not lead the group", host_.self.name());
  }
  if (request.has_commit()) co_return co_await parts->leader->Commit(request.commit());
  if (request.has_scrub()) co_return co_await parts->leader->Scrub(request.scrub());
  if (request.has_salvage()) {
    salvage_ = View().in_doubt();
    parts->term->End(MakeError(ErrorCode::kBusy, "an operator gave up the writes in doubt"));
    co_return Reply();
  }
  if (!request.has_nudge()) co_return Malformed("an unknown call");
  if (!request.nudge().ended())
    co_return parts->leader->Nudge(request.nudge(), Leisure(host_, request));
  parts->term->End(MakeError(ErrorCode::kBusy, "a member ended the epoch"));
  co_return Reply();
}

Task<Result<Reply>> Group::KeepMarks(Request::Marks marks) {
  if (!Has(replica_->geometry().data_mask(), marks.slot())) co_return Malformed("a log's marks");
  replica_->state().mutable_logs(static_cast<int>(marks.slot()))->set_marks(marks.regions());
  SL_CO_TRY(co_await replica_->Save());
  host_.note(Event::kMarked);
  co_return Reply();
}

void Group::Evict(Mask slots) {
  if (!IsRunning() || slots == 0) return;
  Request request;
  request.mutable_nudge()->set_evict(slots);
  parts_->term->Tell(static_cast<int>(parts_->term->config.leader()), std::move(request));
}

GroupView Group::View() const {
  const State& state = replica_->state();
  const Config& config = state.config();
  const auto address = [&](uint32_t slot) {
    return host_.network.AddressOf(config.members(static_cast<int>(slot)));
  };
  GroupView view;
  view.set_group(state.group());
  view.set_epoch(config.epoch());
  view.set_leader(address(config.leader()));
  *view.mutable_members() = config.members();
  view.set_present(config.present());
  for (int slot = 0; slot < config.logs_size(); ++slot) {
    view.add_heads(address(config.logs(slot).head()));
    if (config.logs(slot).doubt() != 0) view.set_in_doubt(view.in_doubt() | Bit(slot));
  }
  if (!IsRunning()) {
    view.set_trouble(trouble_);
    return view;
  }
  view.set_running(true);
  view.set_serving(Bit(state.slot()));
  view.set_rebuilding(state.stale() == 0 ? 0 : Bit(state.slot()));
  view.set_moved_stripes(parts_->term->progress.orders_size());
  for (const auto& [slot, head] : parts_->heads) {
    view.set_pending_bytes(view.pending_bytes() + head->pending_bytes());
  }
  return view;
}

}  // namespace stripeline::volume
