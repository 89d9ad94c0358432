#include "helper/driver/execution.h"

#include <algorithm>
#include <limits>

#include "base/version.h"
#include "helper/peer/heartbeat.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

// How long End waits for an answer whose only use is that its connection can be pooled.
constexpr Millis kPoolingPatience{500};
// Waking for each node's answer would be much of a short read's cost. So for this long, a wait on
// behalf of a client heeds only what should come last.
constexpr Millis kDoze{2};

wire::DriverMessage AdmitMessage(bool wait) {
  wire::DriverMessage message;
  message.mutable_admit()->set_wait(wait);
  return message;
}

wire::ClientTokens TokensAt(const std::string& node, const Plan& plan, const Tokens& all) {
  wire::ClientTokens tokens;
  const auto add = [&](const BlockRef& block) {
    const auto token = all.find(block.id);
    if (token != all.end()) (*tokens.mutable_by_block_id())[block.id] = token->second;
  };
  for (const Step& step : plan.steps) {
    if (step.node != node) continue;
    for (const Input& input : step.inputs) {
      if (const auto* read = std::get_if<BlockRead>(&input.from)) add(read->block);
    }
    for (const Output& output : step.outputs) {
      if (!output.stages_block()) continue;
      const Sink& sink = std::get<Sink>(output.to);
      add(sink.block);
      if (sink.kind == Sink::Kind::kAddToBase) add(sink.base);
    }
  }
  return tokens;
}

}  // namespace

Execution::Execution(const DriverHost& host, ExecutionOrder order, JobControl& control)
    : host_(host), order_(std::move(order)), control_(control) {
  AddParticipants();
}

void Execution::AddParticipants() {
  for (const std::string& node : NodesOf(order_.plan)) {
    const auto is_here = [&node](const Participant& each) { return each.node() == node; };
    if (std::any_of(participants_.begin(), participants_.end(), is_here)) continue;
    bool optional = true;
    bool stages_blocks = false;
    for (const Step& step : order_.plan.steps) {
      if (step.node != node) continue;
      optional &= step.optional;
      for (const Output& output : step.outputs) stages_blocks |= output.stages_block();
    }
    participants_.emplace_back(node, order_.addresses.at(node), optional, stages_blocks);
  }
}

Result<ExecutionReport> Execution::Run() {
  if (order_.writer && order_.watch) next_watch_ = Clock::now();
  Prepare();
  SL_TRY(Admit());
  wire::DriverMessage open;
  open.mutable_open();
  Tell(open, /*answered=*/true);
  SL_TRY(AwaitAnswers());
  return RunOpened();
}

Result<std::vector<Mishap>> Execution::OpenForClient(Hedge hedge) {
  if (order_.watch) next_watch_ = Clock::now() + kPeerHeartbeat;
  Prepare();
  const Status opened = Await([&](WaitSet& waits) {
    const TimePoint now = Clock::now();
    const TimePoint deadline = hedge.Deadline(CountOpening(), now);
    waits.Until(deadline);
    return now >= deadline;
  });
  if (!opened.ok() && mishap_.node.empty()) return opened.error();
  std::vector<Mishap> absent;
  for (Participant& participant : participants_) {
    if (opened.ok() && participant.awaited()) {
      participant.Drop(MakeError(ErrorCode::kTimedOut, "{} is slow", participant.address()));
    }
    if (participant.mishap()) absent.push_back(*participant.mishap());
  }
  return absent;
}

Hedge::Opening Execution::CountOpening() const {
  Hedge::Opening opening{participants_.size()};
  for (const Participant& participant : participants_) {
    opening.awaited += participant.awaited() ? 1 : 0;
    opening.required += participant.awaited() && !participant.optional() ? 1 : 0;
  }
  return opening;
}

void Execution::Dismiss() {
  ordered_streams_.clear();
  for (Participant& participant : participants_) {
    participant.Poll(host_.stall_timeout);  // It may have ended by itself.
    // One that has refused is still worth its connection, which a client must not be able to end.
    const std::optional<Mishap>& mishap = participant.mishap();
    mishap && mishap->error.code == ErrorCode::kTimedOut ? participant.Release(host_.pool)
                                                         : participant.End();
  }
}

Result<ExecutionReport> Execution::RunOpened() {
  SL_TRY(Start());
  const TimePoint start = Clock::now();
  SL_TRY(AwaitSteps());
  const double seconds = SecondsSince(start);
  SL_TRY(AwaitOptionalSteps());
  steps_finished_ = true;
  SL_ASSIGN(ExecutionReport report, Report());
  report.seconds = seconds;
  report.activities = ActivitiesOf(participants_);
  return report;
}

uint64_t Execution::Suspend() {
  if (!resumable_) return 0;
  ordered_streams_.clear();
  told_limit_.reset();
  steps_finished_ = false;
  participants_.remove_if([](const Participant& each) { return !each.may_have_staged(); });
  wire::DriverMessage keep;
  keep.mutable_keep();
  Tell(keep, /*answered=*/false);
  const TimePoint deadline = Clock::now() + host_.stall_timeout;
  while (Clock::now() < deadline && control_.Check().ok()) {
    WaitSet waits(Clock::now() + kPeerHeartbeat);
    uint64_t least = std::numeric_limits<uint64_t>::max();
    bool awaited = false;
    for (Participant& participant : participants_) {
      participant.Poll(host_.stall_timeout);
      if (!participant.connected()) return 0;
      participant.Await(waits);
      const std::optional<wire::Kept>& kept = participant.kept();
      if (kept) least = std::min(least, kept->bytes());
      awaited |= !kept;
    }
    if (!awaited) return participants_.empty() ? 0 : least;
    waits.Wait();
  }
  return 0;
}

void Execution::Resume(ExecutionOrder order) {
  order_ = std::move(order);
  for (Participant& participant : participants_) participant.Rejoin();
  AddParticipants();
}

void Execution::Prepare() {
  wire::DriverMessage message;
  wire::Prepare& prepare = *message.mutable_prepare();
  prepare.set_protocol_version(kProtocolVersion);
  *prepare.mutable_plan() = Encode(order_.plan);
  prepare.mutable_addresses()->insert(order_.addresses.begin(), order_.addresses.end());
  prepare.set_priority(order_.priority);
  prepare.set_attempt(order_.attempt.attempt);
  prepare.set_stock_can_do_it(order_.stock_can_do_it);
  for (Participant& participant : participants_) {
    prepare.set_node(participant.node());
    if (!participant.connected()) participant.Connect(host_.pool, order_.attempt);
    if (order_.client)
      *prepare.mutable_client() = TokensAt(participant.node(), order_.plan, *order_.client);
    if (order_.writer)
      *prepare.mutable_writer() = TokensAt(participant.node(), order_.plan, *order_.writer);
    participant.Send(message, /*answered=*/order_.client.has_value());
  }
}

// All nodes are tried at once. If one is full, the plan queues there holding only slots of lower
// rank, so crossing plans can neither deadlock nor starve each other.
Status Execution::Admit() {
  const auto lacks_slot = [](const Participant& participant) {
    return participant.connected() && !participant.admission().admitted();
  };
  wire::DriverMessage yield;
  yield.mutable_yield();
  while (true) {
    for (Participant& participant : participants_) {
      if (lacks_slot(participant)) participant.Send(AdmitMessage(false), /*answered=*/true);
    }
    SL_TRY(AwaitAnswers());
    participants_.sort([](const Participant& a, const Participant& b) {
      return a.admission().rank() < b.admission().rank();
    });
    const auto full = std::find_if(participants_.begin(), participants_.end(), lacks_slot);
    if (full == participants_.end()) return {};
    for (auto later = std::next(full); later != participants_.end(); ++later) {
      if (later->admission().admitted()) later->Send(yield, /*answered=*/false);
    }
    full->Send(AdmitMessage(true), /*answered=*/true);
    SL_TRY(AwaitAnswers());
  }
}

Status Execution::Start() {
  wire::DriverMessage message;
  wire::Start& start = *message.mutable_start();
  start.set_fingerprint_seed(fingerprint_seed_);
  start.set_position_limit(told_limit_.emplace(control_.position_limit()));
  start.set_may_end(order_.client.has_value());
  if (order_.layout) {
    start.mutable_layout()->set_type(static_cast<uint32_t>(order_.layout->type));
    start.mutable_layout()->set_chunk_bytes(order_.layout->chunk_bytes);
  }
  for (const Step& step : order_.plan.steps) {
    const Participant& holder =
        *std::find_if(participants_.begin(), participants_.end(),
                      [&step](const Participant& each) { return each.node() == step.node; });
    if (!start.has_layout() && holder.ready().has_layout()) {
      *start.mutable_layout() = holder.ready().layout();
    }
    for (const Output& output : step.outputs) {
      const Sink* sink = std::get_if<Sink>(&output.to);
      if (sink == nullptr || sink->kind != Sink::Kind::kOrderedStream) continue;
      const StreamSpec spec{{order_.attempt, true, sink->label},
                            step.node,
                            TotalBytes(output.at),
                            order_.plan.slice_bytes};
      ordered_streams_.try_emplace(sink->label, spec, holder.address(), host_.pool,
                                   host_.receive_cap);
    }
  }
  Tell(message, /*answered=*/true);
  resumable_ = true;
  for (auto& [label, stream] : ordered_streams_) {
    const Status connected = stream.Connect();
    if (!connected.ok()) return Fail({connected.error(), stream.blame().peer});
  }
  return {};
}

bool Execution::RequiredStepsRun() const {
  return !ordered_streams_.empty() ||
         std::any_of(participants_.begin(), participants_.end(),
                     [](const Participant& each) { return each.awaited() && !each.optional(); });
}

Status Execution::AwaitSteps() {
  if (order_.watch) next_watch_ = Clock::now();
  Status finished = Await([this](WaitSet&) { return !RequiredStepsRun(); });
  if (!order_.client && !order_.writer) next_watch_.reset();
  return finished;
}

Status Execution::AwaitOptionalSteps() {
  const TimePoint deadline = Clock::now() + 2 * host_.stall_timeout;
  return Await([this, deadline](WaitSet&) {
    bool awaited = false;
    for (Participant& participant : participants_) {
      if (participant.awaited() && Clock::now() >= deadline) {
        participant.Drop(
            MakeError(ErrorCode::kTimedOut, "{} did not finish in time", participant.address()));
      }
      awaited |= participant.awaited();
    }
    return !awaited;
  });
}

Result<ExecutionReport> Execution::Report() {
  ExecutionReport report{fingerprint_seed_};
  for (const Participant& participant : participants_) {
    if (std::optional<Mishap> mishap = report.Add(participant)) return Fail(*std::move(mishap));
  }
  return report;
}

Status Execution::Seal() {
  resumable_ = false;
  SL_TRY(control_.Check());
  wire::DriverMessage message;
  message.mutable_seal();
  for (Participant& participant : participants_) {
    if (participant.may_have_staged()) participant.Send(message, /*answered=*/true);
  }
  // Every answer counts, also after one target has failed.
  SL_TRY(Await([this](WaitSet&) {
    return std::none_of(participants_.begin(), participants_.end(),
                        [](const Participant& each) { return each.awaited() && !each.mishap(); });
  }));
  for (const Participant& participant : participants_) {
    if (!participant.may_have_staged()) continue;
    const wire::Sealed& sealed = participant.sealed();
    if (sealed.has_failure()) return Fail(participant.ToMishap(sealed.failure()));
    if (sealed.labels().empty() && participant.mishap()) return Fail(*participant.mishap());
  }
  return {};
}

std::vector<uint32_t> Execution::sealed_labels() const {
  std::vector<uint32_t> labels;
  for (const Participant& participant : participants_) {
    const auto& sealed = participant.sealed().labels();
    labels.insert(labels.end(), sealed.begin(), sealed.end());
  }
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

void Execution::End() {
  ordered_streams_.clear();
  const TimePoint start = Clock::now();
  for (Participant& participant : participants_) {
    const bool worth_waiting =
        participant.may_have_staged() || steps_finished_ || participant.ending();
    worth_waiting ? participant.End() : participant.Release(host_.pool);
  }
  while (true) {
    WaitSet waits(Clock::now() + kPeerHeartbeat);
    bool awaited = false;
    for (Participant& participant : participants_) {
      participant.Poll(host_.stall_timeout);
      if (!participant.awaited() || Clock::now() >= EndDeadline(participant, start)) {
        participant.Release(host_.pool);
      }
      participant.Await(waits);
      awaited |= participant.connected();
    }
    if (!awaited) return;
    waits.Wait();
  }
}

// A staged block would stand in the way of the next attempt, and of stock repair.
TimePoint Execution::EndDeadline(const Participant& participant, TimePoint start) const {
  if (!participant.may_have_staged() || !participant.sealed().labels().empty()) {
    return start + kPoolingPatience;
  }
  const Millis slowest_write = DiskPatience::For(host_.stall_timeout).write;
  return std::min(participant.last_heard() + order_.staging_lease,
                  start + std::max(slowest_write, order_.staging_lease));
}

Status Execution::AwaitAnswers() {
  return Await([this](WaitSet&) {
    return std::none_of(participants_.begin(), participants_.end(),
                        [](const Participant& each) { return each.awaited(); });
  });
}

Status Execution::Await(const Condition& condition) {
  const TimePoint doze_end = order_.client ? Clock::now() + kDoze : TimePoint();
  while (true) {
    WaitSet waits(Clock::now() + kPeerHeartbeat);
    SL_TRY(PollParticipants());
    SL_TRY(PollOrderedStreams(waits));
    if (condition(waits)) return {};
    if (const Status may_go_on = control_.Check(); !may_go_on.ok())
      return Fail({may_go_on.error()});
    if (told_limit_ && !steps_finished_) SL_TRY(CheckMovement());
    SL_TRY(Watch());
    if (told_limit_ && *told_limit_ != control_.position_limit()) {
      wire::DriverMessage message;
      message.mutable_advance()->set_position_limit(told_limit_.emplace(control_.position_limit()));
      Tell(message, /*answered=*/false);
    }
    HeedParticipants(waits, doze_end);
    waits.Wait(control_.waker());
  }
}

void Execution::HeedParticipants(WaitSet& waits, TimePoint doze_end) const {
  const bool dozes = Clock::now() < doze_end;
  if (dozes) waits.Until(doze_end);
  const Participant* last_awaited = nullptr;
  for (const Participant& participant : participants_) {
    if (!dozes || participant.has_unsent()) {
      participant.Await(waits);
    } else if (participant.awaited()) {
      last_awaited = &participant;
    }
  }
  if (last_awaited != nullptr && ordered_streams_.empty()) last_awaited->Await(waits);
}

Status Execution::PollParticipants() {
  const Mishap* worst = nullptr;
  uint64_t staged_bytes = 0;
  for (Participant& participant : participants_) {
    participant.Poll(host_.stall_timeout);
    staged_bytes += participant.progress().staged_bytes();
    if (const std::optional<Mishap>& mishap = participant.mishap()) {
      const bool done_its_part = participant.finished() && !participant.may_have_staged();
      if (participant.optional() || done_its_part) {
        participant.Drop(mishap->error);
      } else if (worst == nullptr || mishap->witness.empty()) {
        worst = &*mishap;  // A node's own failure explains the broken streams that others report.
      }
    }
  }
  control_.staged_bytes = staged_bytes;
  if (worst != nullptr && !steps_finished_) return Fail(*worst);
  return {};
}

Status Execution::PollOrderedStreams(WaitSet& waits) {
  for (auto& [label, stream] : ordered_streams_) {
    if (stream.done()) continue;
    const Result<ByteView> bytes = stream.Peek();
    if (!bytes.ok()) return Fail({bytes.error(), stream.blame().peer});
    if (bytes->empty()) {
      Stall stall{waits};
      stream.Await(stall);
      continue;
    }
    const Status taken = order_.on_ordered_bytes(label, *bytes);
    if (!taken.ok()) return Fail({taken.error()});
    stream.Consume(bytes->size());
    waits.Until(TimePoint());
  }
  std::erase_if(ordered_streams_, [](const auto& entry) { return entry.second.done(); });
  return {};
}

// Catches what heartbeats cannot: nodes that all reach the driver, but not each other.
Status Execution::CheckMovement() {
  const auto waits_for = [this](const std::string& node) -> std::string {
    for (const Participant& each : participants_) {
      if (each.node() == node && each.awaited()) return each.progress().waiting_for();
    }
    return "";
  };
  const Millis limit = 2 * host_.stall_timeout;
  std::optional<Mishap> stuck;
  for (const Participant& participant : participants_) {
    if (participant.optional()) continue;
    if (Clock::now() - participant.last_advanced() <= limit) return {};
    const std::string sender = waits_for(participant.node());
    if (sender.empty() || (stuck && !waits_for(sender).empty())) continue;
    stuck = {MakeError(ErrorCode::kTimedOut, "{} has had nothing from node {:.100} for {} ms",
                       participant.address(), sender, limit.count()),
             sender, std::nullopt, participant.node()};
  }
  if (!RequiredStepsRun()) return {};
  return Fail(stuck.value_or(
      Mishap{MakeError(ErrorCode::kTimedOut, "nothing has moved for {} ms", limit.count())}));
}

Status Execution::Watch() {
  if (!next_watch_ || Clock::now() < *next_watch_) return {};
  next_watch_ = Clock::now() + kPeerHeartbeat;
  const Status may_go_on = order_.watch(ActivitiesOf(participants_));
  return may_go_on.ok() ? may_go_on : Fail({may_go_on.error()});
}

void Execution::Tell(const wire::DriverMessage& message, bool answered) {
  for (Participant& participant : participants_) participant.Send(message, answered);
}

Error Execution::Fail(Mishap mishap) {
  mishap_ = std::move(mishap);
  return mishap_.error;
}

}  // namespace stripeline
