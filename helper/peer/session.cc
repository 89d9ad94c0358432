#include "helper/peer/session.h"

#include <algorithm>
#include <limits>

#include "base/log.h"
#include "base/thread_group.h"
#include "base/version.h"
#include "helper/peer/heartbeat.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kNetworkBytes = {"stripeline_network_bytes_total",
                                           "Bytes of data frames exchanged with other helpers."};
constexpr Metrics::Series kDiskBytes = {"stripeline_disk_bytes_total",
                                        "Block bytes read and written."};
constexpr Metrics::Series kFailures = {"stripeline_step_failures_total",
                                       "Plans that failed on this node, or lost their driver."};

// A driver is silent while it asks the coordinator for the next plan.
constexpr Millis kPlanningPatience{2000};
constexpr Millis kTrickleInterval{500};

uint64_t ResumableBytes(const StagedOutputs& blocks) {
  uint64_t least = blocks.empty() ? 0 : std::numeric_limits<uint64_t>::max();
  for (const auto& each : blocks) {
    const uint64_t bytes = each->resumable_bytes();
    if (bytes < each->block().bytes) least = std::min(least, bytes);
  }
  return least;
}

wire::Failure EncodeFailure(const Error& error, const Blame& blame) {
  wire::Failure failure;
  *failure.mutable_error() = Encode(error);
  failure.set_peer(blame.peer);
  if (blame.block) *failure.mutable_block() = Encode(*blame.block);
  return failure;
}

wire::ParticipantMessage FinishedMessage(const NodeWork& work, const ActivityMeter& meter) {
  wire::ParticipantMessage message;
  wire::Finished& finished = *message.mutable_finished();
  for (const auto& [label, digest] : work.digests()) {
    (*finished.mutable_digests())[label].assign(digest.begin(), digest.end());
  }
  for (const NodeWork::Failure& failure : work.dropped()) {
    *finished.add_dropped() = EncodeFailure(failure.error, failure.blame);
  }
  for (const auto& [receiver, bytes] : work.payload_bytes_by_receiver()) {
    (*finished.mutable_sent_bytes())[receiver] = bytes;
  }
  const NodeWork::Totals totals = work.totals();
  finished.set_compute_nanos(totals.compute_nanos);
  finished.set_read_nanos(totals.read_nanos);
  finished.set_write_nanos(totals.write_nanos);
  finished.set_staged_bytes(totals.staged_bytes);
  *finished.mutable_activity() = meter.Read(work);
  return message;
}

}  // namespace

Session::Session(SessionHost& host, ControlChannel channel, std::shared_ptr<Waker> waker)
    : host_(host), channel_(std::move(channel)), waker_(std::move(waker)) {}

Session::~Session() {
  if (opener_.joinable()) opener_.join();
  CountTraffic();
}

std::optional<Socket> Session::Run(const wire::Prepare& prepare) {
  const Status served = Serve(prepare);
  if (served.ok()) {
    if (channel_.mid_message()) return std::nullopt;
    return std::move(channel_).TakeSocket();
  }
  // Hanging up is how a driver leaves a plan that failed elsewhere.
  const bool routine = served.error().code == ErrorCode::kUnavailable;
  Log(routine ? LogLevel::kDebug : LogLevel::kWarning, "left plan {:016x}: {}",
      channel_.attempt().plan, served.error().message);
  if (!routine) host_.metrics.Count(kFailures, 1, {{"reason", "driver_lost"}});
  return std::nullopt;
}

Status Session::Serve(const wire::Prepare& prepare) {
  SL_TRY(Prepare(prepare));
  TimePoint next_heartbeat = Clock::now() + kPeerHeartbeat;
  while (true) {
    SL_TRY(Listen());
    WaitSet waits(next_heartbeat);
    Stall stall{waits};
    SL_TRY(Work(stall));
    if (phase_ == Phase::kEnded) return FlushLastAnswer();
    if (Clock::now() >= next_heartbeat) {
      SL_TRY(SendProgress(stall));
      next_heartbeat = Clock::now() + kPeerHeartbeat;
    }
    channel_.Await(waits);
    const TimePoint wait_start = Clock::now();
    waits.Wait(*waker_);
    if (meter_) meter_->Note(std::exchange(holdups_, {}), wait_start, host_.slots.in_use() > 1);
  }
}

// It hears nothing more: the connection's next bytes belong to another use.
Status Session::FlushLastAnswer() {
  const TimePoint deadline = Clock::now() + host_.stall_timeout;
  while (!channel_.flushed() && !host_.stopping && Clock::now() < deadline) {
    WaitSet waits(Clock::now() + kPeerHeartbeat);
    channel_.socket().AwaitWrite(waits);
    waits.Wait();
    SL_TRY(channel_.Flush());
  }
  return {};
}

Status Session::Prepare(const wire::Prepare& prepare) {
  phase_ = Phase::kPrepared;
  const Status accepted = Accept(prepare);
  if (!accepted.ok()) return Fail(accepted.error(), {});
  return assignment_.client ? OpenForClient() : Status();
}

// Its driver passes over a node that is slow to open, so this needs no thread to keep in touch.
Status Session::OpenForClient() {
  if (!ticket_.emplace(host_.slots, assignment_.priority, waker_).granted()) {
    ticket_.reset();
    return Fail(
        MakeError(ErrorCode::kBusy, "all its {} read_slots are in use", host_.slots.count()), {});
  }
  MakeWork();
  opened_ = work_->Open();
  return {};
}

Status Session::Accept(const wire::Prepare& prepare) {
  if (prepare.protocol_version() != kProtocolVersion) {
    return MakeError(ErrorCode::kProtocol, "this helper speaks protocol {}, not {}",
                     kProtocolVersion, prepare.protocol_version());
  }
  if (!host_.answers_to(prepare.node())) {
    return MakeError(ErrorCode::kUnavailable,
                     "the helper at this address does not serve node {:.100}; is that DataNode's "
                     "plugin attached to it?",
                     prepare.node());
  }
  stock_can_do_it_ = prepare.stock_can_do_it();
  SL_TRY(CheckSwitch());
  SL_ASSIGN(Plan plan, Decode(prepare.plan()));
  assignment_ = {channel_.attempt(), std::move(plan), prepare.node(), {}, prepare.priority()};
  if (prepare.attempt() != 0) assignment_.attempt.attempt = prepare.attempt();
  if (prepare.has_client()) {
    const auto& tokens = prepare.client().by_block_id();
    assignment_.client.emplace(tokens.begin(), tokens.end());
  }
  if (prepare.has_writer()) {
    const auto& tokens = prepare.writer().by_block_id();
    assignment_.writer.emplace(tokens.begin(), tokens.end());
  }
  for (const std::string& node : NodesOf(assignment_.plan)) {
    const auto address = prepare.addresses().find(node);
    if (address == prepare.addresses().end()) {
      return MakeError(ErrorCode::kProtocol, "the plan gives no address for node {}", node);
    }
    assignment_.addresses[node] = address->second;
  }
  return {};
}

Status Session::CheckSwitch() const {
  if (!stock_can_do_it_ || !host_.switched_off) return {};
  return Error{ErrorCode::kSwitchedOff, "its node is switched off"};
}

Status Session::Listen() {
  SL_TRY(channel_.Flush());
  wire::DriverMessage message;
  while (true) {
    SL_ASSIGN(const bool received, channel_.Receive(message));
    if (!received) break;
    last_heard_ = Clock::now();
    SL_TRY(Obey(message));
  }
  if (host_.stopping) return MakeError(ErrorCode::kUnavailable, "this helper is stopping");
  const Millis patience =
      host_.stall_timeout + (phase_ == Phase::kKept ? kPlanningPatience : Millis(0));
  // After `end` the driver says nothing more, and hangs up when it has waited enough.
  if (phase_ == Phase::kEnding || Clock::now() - last_heard_ <= patience) return {};
  return MakeError(ErrorCode::kTimedOut, "its driver at {} fell silent", channel_.socket().peer());
}

Status Session::Obey(const wire::DriverMessage& message) {
  may_end_ = assignment_.client && message.start().may_end();
  if (message.has_end()) phase_ = Phase::kEnding;
  if (message.has_alive() || phase_ == Phase::kEnding) return {};
  if (message.has_keep() && phase_ != Phase::kSealing) {
    phase_ = Phase::kKeeping;
    return {};
  }
  // Orders may cross a failure on their way.
  if (phase_ == Phase::kSpent) return {};
  if (message.has_prepare() && phase_ == Phase::kKept) return Prepare(message.prepare());
  if (message.has_admit() && phase_ == Phase::kPrepared) return Admit(message.admit().wait());
  if (message.has_open() && phase_ == Phase::kAdmitted) return StartOpening();
  if (message.has_start() && phase_ == Phase::kReady) return Start(message.start());
  if (message.has_yield() && phase_ == Phase::kAdmitted) {
    ticket_.reset();
    phase_ = Phase::kPrepared;
  } else if (message.has_seal() && phase_ == Phase::kFinished) {
    phase_ = Phase::kSealing;
  } else if (message.has_advance()) {
    position_limit_ = message.advance().position_limit();
  } else {
    return Fail(MakeError(ErrorCode::kProtocol, "message {} came out of turn",
                          static_cast<int>(message.body_case())),
                {});
  }
  return {};
}

Status Session::Admit(bool wait) {
  if (!ticket_) ticket_.emplace(host_.slots, assignment_.priority, waker_);
  const bool admitted = ticket_->granted();
  phase_ = admitted ? Phase::kAdmitted : wait ? Phase::kQueued : Phase::kPrepared;
  if (phase_ == Phase::kQueued) return {};
  if (!admitted) ticket_.reset();
  wire::ParticipantMessage message;
  message.mutable_admission()->set_admitted(admitted);
  message.mutable_admission()->set_rank(host_.rank);
  return channel_.Send(message);
}

void Session::MakeWork() {
  work_.emplace(host_.engine, assignment_, waker_, std::exchange(kept_, {}));
  std::erase_if(open_files_, [](const auto& files) { return files.expired(); });
  open_files_.push_back(work_->open_files());
  phase_ = Phase::kOpening;
}

Status Session::StartOpening() {
  MakeWork();
  opener_returned_ = false;
  auto thread = StartThread([this] {
    opened_ = work_->Open();
    opener_returned_ = true;
    waker_->Wake();
  });
  if (!thread.ok()) return Fail(thread.error(), {});
  opener_ = *std::move(thread);
  return {};
}

Status Session::Start(const wire::Start& start) {
  const ChecksumLayout layout{static_cast<ChecksumLayout::Type>(start.layout().type()),
                              start.layout().chunk_bytes()};
  meter_.emplace();
  const Status started = work_->Start(layout, start.fingerprint_seed());
  if (!started.ok()) return Fail(started.error(), work_->blame());
  position_limit_ = start.position_limit();
  phase_ = Phase::kRunning;
  return {};
}

Status Session::Work(Stall& stall) {
  if (opener_.joinable()) {
    if (!opener_returned_) return {};
    opener_.join();
  }
  switch (phase_) {
    case Phase::kQueued:
      return Admit(/*wait=*/true);
    case Phase::kOpening:
      return FinishOpening();
    case Phase::kRunning:
      return RunSteps(stall);
    case Phase::kSealing:
      return SealBlocks();
    case Phase::kKeeping:
      return KeepBlocks();
    case Phase::kEnding:
      return CloseFiles();
    default:
      return {};
  }
}

Status Session::FinishOpening() {
  if (!opened_.ok()) return Fail(opened_.error(), work_->blame());
  if (assignment_.client) {
    const Result<bool> arrived = work_->HasFirstBytes();
    if (!arrived.ok()) return Fail(arrived.error(), work_->blame());
    if (!*arrived) return {};
  }
  phase_ = Phase::kReady;
  wire::ParticipantMessage message;
  wire::Ready& ready = *message.mutable_ready();
  if (const std::optional<ChecksumLayout> layout = work_->layout()) {
    ready.mutable_layout()->set_type(static_cast<uint32_t>(layout->type));
    ready.mutable_layout()->set_chunk_bytes(layout->chunk_bytes);
  }
  return channel_.Send(message);
}

Status Session::RunSteps(Stall& stall) {
  if (const Status on = CheckSwitch(); !on.ok()) return Fail(on.error(), {});
  const TimePoint turn_end = Clock::now() + kPeerHeartbeat / 10;
  while (!work_->done()) {
    if (host_.gives_way_to != nullptr && host_.gives_way_to->in_use() > 0) {
      if (Clock::now() < next_trickle_) {
        stall.busy = true;
        return {};
      }
      next_trickle_ = Clock::now() + kTrickleInterval;
    }
    const Result<bool> advanced = work_->Advance(position_limit_);
    if (!advanced.ok()) return Fail(advanced.error(), work_->blame());
    if (!*advanced) {
      holdups_ = work_->Await(stall);
      return {};
    }
    if (Clock::now() >= turn_end) {
      stall.waits.Until(turn_end);
      return {};
    }
  }
  return Finish();
}

Status Session::Finish() {
  wire::ParticipantMessage message = FinishedMessage(*work_, *meter_);
  message.mutable_finished()->set_ended(may_end_);
  phase_ = may_end_ ? Phase::kEnded : Phase::kFinished;
  CountTraffic();
  // First, so that the client's next read finds the slot and the open blocks free.
  if (may_end_) DropWork();
  return channel_.Send(message);
}

Status Session::SealBlocks() {
  const Result<bool> sealed = work_->Seal();
  if (sealed.ok() && !*sealed) return {};
  phase_ = Phase::kSpent;
  wire::ParticipantMessage message;
  wire::Sealed& report = *message.mutable_sealed();
  for (const uint32_t label : work_->sealed_labels()) report.add_labels(label);
  if (!sealed.ok()) *report.mutable_failure() = EncodeFailure(sealed.error(), work_->blame());
  return channel_.Send(message);
}

Status Session::KeepBlocks() {
  if (work_) kept_ = work_->staged();
  DropWork();
  phase_ = Phase::kKept;
  wire::ParticipantMessage message;
  message.mutable_kept()->set_bytes(ResumableBytes(kept_));
  return channel_.Send(message);
}

Status Session::CloseFiles() {
  kept_.clear();
  DropWork();
  std::erase_if(open_files_, [](const auto& files) { return files.expired(); });
  if (!open_files_.empty()) return {};
  phase_ = Phase::kEnded;
  wire::ParticipantMessage message;
  message.mutable_ended();
  return channel_.Send(message);
}

Status Session::SendProgress(const Stall& stall) {
  const NodeWork::Totals totals = CountTraffic();
  wire::ParticipantMessage message;
  wire::Progress& progress = *message.mutable_progress();
  progress.set_walked(totals.walked);
  progress.set_staged_bytes(totals.staged_bytes);
  progress.set_busy(stall.busy);
  progress.set_waiting_for(stall.waiting_for);
  if (meter_) *progress.mutable_activity() = meter_->Read(*work_);
  return channel_.Send(message);
}

// The streams stay open until `end`, so that the driver hears the cause before its effects.
Status Session::Fail(const Error& error, const Blame& blame) {
  phase_ = Phase::kSpent;
  // A client can ask for anything, and must not be able to fill the log.
  const bool expected = error.code == ErrorCode::kAlreadyExists || !blame.peer.empty() ||
                        assignment_.client || assignment_.writer || !CheckSwitch().ok();
  Log(expected ? LogLevel::kDebug : LogLevel::kWarning, "plan {:016x} failed here: {}{}",
      channel_.attempt().plan, blame.block ? blame.block->ToString() + ": " : "", error.message);
  host_.metrics.Count(kFailures, 1, {{"reason", std::string(ErrorName(error.code))}});
  wire::ParticipantMessage message;
  *message.mutable_failure() = EncodeFailure(error, blame);
  return channel_.Send(message);
}

void Session::DropWork() {
  // Only the staged blocks carry their counts into another attempt.
  counted_ = {.staged_bytes = CountTraffic().staged_bytes};
  meter_.reset();
  holdups_ = {};
  work_.reset();
  ticket_.reset();
}

NodeWork::Totals Session::CountTraffic() {
  if (opener_.joinable() || !work_) return counted_;
  const NodeWork::Totals now = work_->totals();
  const auto count = [this](const Metrics::Series& series, const char* direction, uint64_t total,
                            uint64_t counted) {
    if (total <= counted) return;
    host_.metrics.Count(series, static_cast<double>(total - counted), {{"direction", direction}});
  };
  count(kNetworkBytes, "sent", now.sent_bytes, counted_.sent_bytes);
  count(kNetworkBytes, "received", now.received_bytes, counted_.received_bytes);
  count(kDiskBytes, "read", now.read_bytes, counted_.read_bytes);
  count(kDiskBytes, "written", now.staged_bytes, counted_.staged_bytes);
  return counted_ = now;
}

}  // namespace stripeline
