#include "helper/driver/participant.h"

#include "helper/peer/heartbeat.h"
#include "wire/convert.h"

namespace stripeline {

Participant::Participant(std::string node, std::string address, bool optional, bool stages_blocks)
    : node_(std::move(node)),
      address_(std::move(address)),
      optional_(optional),
      stages_blocks_(stages_blocks) {}

void Participant::Connect(ConnectionPool& pool, AttemptId attempt) {
  Result<Socket> socket = pool.Take(address_);
  if (!socket.ok()) return Drop(socket.error());
  channel_.emplace(*std::move(socket), attempt);
  last_heard_ = Clock::now();
}

void Participant::Send(const wire::DriverMessage& message, bool answered) {
  if (!listens()) return;
  awaited_ |= answered;
  may_end_ = message.start().may_end();
  told_to_open_ |= message.has_open();
  if (message.has_yield()) admission_.set_admitted(false);
  last_sent_ = Clock::now();
  if (message.has_start()) last_advanced_ = last_sent_;
  if (const Status sent = channel_->Send(message); !sent.ok()) Drop(sent.error());
}

void Participant::Poll(Millis stall_timeout) {
  if (!listens()) return;
  if (const Status exchanged = Exchange(stall_timeout); !exchanged.ok()) Drop(exchanged.error());
  // After `end` nothing more may be sent: the connection could be pooled with it unread.
  if (!ending_ && Clock::now() >= last_sent_ + kPeerHeartbeat) {
    wire::DriverMessage message;
    message.mutable_alive();
    Send(message, /*answered=*/false);
  }
}

void Participant::Await(WaitSet& waits) const {
  if (!listens()) return;
  channel_->Await(waits);
  if (!ending_) waits.Until(last_sent_ + kPeerHeartbeat);
}

void Participant::Rejoin() {
  awaited_ = false;
  mishap_.reset();
  admission_.Clear();
  ready_.Clear();
  progress_.Clear();
  finished_.reset();
  kept_.reset();
}

void Participant::End() {
  if (std::exchange(ending_, true)) return;
  wire::DriverMessage message;
  message.mutable_end();
  Send(message, /*answered=*/true);
}

void Participant::Drop(const Error& why) {
  if (!mishap_) mishap_ = {why, node_};
  channel_.reset();
}

void Participant::Release(ConnectionPool& pool) {
  if (connected() && ended_ && !channel_->mid_message()) {
    pool.Give(std::move(*channel_).TakeSocket());
  }
  channel_.reset();
}

Mishap Participant::ToMishap(const wire::Failure& failure) const {
  const Error error = Decode(failure.error()).Within(address_);
  if (!failure.peer().empty()) return {error, failure.peer(), std::nullopt, node_};
  if (!failure.has_block()) return {error, node_};
  return {error.Within(Decode(failure.block()).ToString()), node_, failure.block().id()};
}

Status Participant::Exchange(Millis stall_timeout) {
  SL_TRY(channel_->Flush());
  wire::ParticipantMessage message;
  while (listens()) {
    SL_ASSIGN(const bool received, channel_->Receive(message));
    if (!received) break;
    last_heard_ = Clock::now();
    Record(message);
  }
  // The connection stays open: only the node's own word, or its death, shows that it has let go.
  if (!mishap_ && !ending_ && Clock::now() - last_heard_ > stall_timeout) {
    mishap_ = {MakeError(ErrorCode::kTimedOut, "{} has been silent for {} ms", address_,
                         stall_timeout.count()),
               node_};
  }
  return {};
}

void Participant::Record(const wire::ParticipantMessage& message) {
  if (message.has_progress()) {
    const wire::Progress& now = message.progress();
    if (now.busy() || now.walked() != progress_.walked()) last_advanced_ = last_heard_;
    progress_ = now;
    return;
  }
  if (message.has_failure()) {
    if (!mishap_) mishap_ = ToMishap(message.failure());
    return;
  }
  if (message.has_admission()) admission_ = message.admission();
  if (message.has_ready()) ready_ = message.ready();
  if (message.has_kept()) kept_ = message.kept();
  if (message.has_sealed()) sealed_ = message.sealed();
  if (message.has_finished()) {
    finished_ = message.finished();
    last_advanced_ = last_heard_;
  }
  if (message.finished().ended()) {
    ending_ = true;
    // What was sent since `start` has reached the node's server, in place of a first message.
    if (!may_end_) Drop(MakeError(ErrorCode::kUnavailable, "{} has left the plan", address_));
  }
  ended_ = ending_ && (message.has_ended() || message.finished().ended());
  if (ended_ || !ending_) awaited_ = false;
}

}  // namespace stripeline
