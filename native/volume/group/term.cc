#include "volume/group/term.h"

namespace stripeline::volume {
namespace {

// Allows for clocks that run at different rates.
constexpr Millis kUsableLease = kLease * 9 / 10;

}  // namespace

Term::Term(Context& shared, std::shared_ptr<Replica> member,
           std::function<void(const Error&)> on_end)
    : context(shared),
      host(shared.host),
      replica(std::move(member)),
      geometry(replica->geometry()),
      config(replica->state().config()),
      slot(replica->slot()),
      began(host.Now()),
      progress(config.progress()),
      changed(host.executor),
      on_end_(std::move(on_end)) {}

Error Term::End(const Error& cause) {
  if (!ended()) {
    outcome_ = Error{ErrorCode::kBusy, cause.message};
    changed.Raise();
    if (on_end_) on_end_(cause);
  }
  return outcome_.error();
}

Task<Result<Reply>> Term::Call(int to, Request request) {
  SL_CO_TRY(outcome_);
  if (!Has(config.present(), to)) co_return End(Malformed("a member that is absent"));
  request.set_volume(geometry.spec().id());
  request.set_group(replica->state().group());
  request.set_epoch(config.epoch());
  request.set_to(to);
  Result<Reply> reply = co_await context.peers.Call(config.members(to), std::move(request));
  if (!reply.ok()) co_return End(reply.error());
  co_return reply;
}

Task<Status> Term::CallEach(Mask slots, Request request) {
  std::vector<Task<Result<Reply>>> calls;
  for (const int to : BitsOf(slots)) calls.push_back(Call(to, request));
  co_return co_await AllOk(host.executor, std::move(calls));
}

void Term::Tell(int to, Request request) {
  host.executor.Spawn(Deliver(shared_from_this(), to, std::move(request)));
}

Task<Status> Term::Deliver(std::shared_ptr<Term> self, int to, Request request) {
  co_await self->host.executor.Sleep({});
  SL_CO_TRY(co_await self->Call(to, std::move(request)));
  co_return Status();
}

Task<Status> Term::HoldLease() {
  const TimePoint called = host.Now();
  while (!ended()) {
    if (host.Now() >= next_lease_round_) {
      next_lease_round_ = host.Now() + kLease / 2;
      const auto round = std::make_shared<LeaseRound>(LeaseRound{host.Now()});
      for (const int to : BitsOf(config.present())) {
        host.executor.Spawn(AskForLease(shared_from_this(), to, round));
      }
    }
    if (called < lease_end_) break;
    co_await changed.Wait(next_lease_round_);
  }
  co_return outcome_;
}

Task<Status> Term::AskForLease(std::shared_ptr<Term> self, int to,
                               std::shared_ptr<LeaseRound> round) {
  Request request;
  request.set_lease(host.self.node());
  SL_CO_TRY(co_await self->Call(to, std::move(request)));
  if (++round->grants == geometry.majority()) {
    lease_end_ = std::max(lease_end_, round->asked + kUsableLease);
    changed.Raise();
  }
  co_return Status();
}

std::vector<std::pair<int, Request>> FanOut(const Config& config, int from, Mask holders,
                                            const Request::Append& append) {
  const auto rack = [&](int slot) -> const std::string& { return config.members(slot).rack(); };
  std::vector<std::pair<int, Request>> requests;
  for (const int holder : BitsOf(holders)) {
    const auto relay = std::ranges::find_if(requests, [&](const auto& request) {
      return rack(request.first) == rack(holder) && rack(holder) != rack(from);
    });
    if (relay != requests.end()) {
      Request::Append& relayed = *relay->second.mutable_append();
      relayed.set_forward(relayed.forward() | Bit(holder));
      continue;
    }
    Request::Append& direct = *requests.emplace_back(holder, Request()).second.mutable_append();
    direct = append;
    direct.clear_forward();
  }
  return requests;
}

Task<Result<Reply>> Term::Append(Request::Append append) {
  if (!Has(geometry.data_mask(), append.slot()) || !replica->copy(append.slot()) ||
      (append.forward() & ~config.present()) != 0 || append.offset() > geometry.shard_bytes() ||
      append.data().size() > geometry.shard_bytes() - append.offset()) {
    co_return Malformed("a write to a log");
  }
  std::vector<Task<Result<Reply>>> parts;
  parts.push_back(AppendHere(append));
  for (auto& [to, request] : FanOut(config, slot, append.forward(), append)) {
    parts.push_back(Call(to, std::move(request)));
  }
  const std::vector<Result<Reply>> replies = co_await All(host.executor, std::move(parts));
  Reply all;
  for (const Result<Reply>& reply : replies) {
    SL_CO_TRY(reply);
    all.set_full(all.full() || reply->full());
  }
  co_return all;
}

Task<Result<Reply>> Term::AppendHere(const Request::Append& append) {
  SL_CO_TRY(outcome_);
  std::vector<LogCopy::Write> writes(1,
                                     {append.sequence(), append.offset(), AsBytes(append.data())});
  ++appending_;
  const Status appended = co_await replica->copy(append.slot())->Append(std::move(writes));
  if (--appending_ == 0 && ended()) changed.Raise();
  if (!appended.ok()) co_return End(appended.error());
  Reply reply;
  reply.set_full(context.IsCrowded());
  co_return reply;
}

Task<Status> Term::Settle() {
  while (appending_ > 0) co_await changed.Wait();
  co_return Status();
}

}  // namespace stripeline::volume
