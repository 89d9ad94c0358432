#include "qfs-shim/helper_session.h"

#include <sys/socket.h>

#include <array>

#include "base/log.h"
#include "base/version.h"
#include "qfs-shim/chunk_folders.h"
#include "qfs-shim/order.h"
#include "qfs/chunkserver.h"
#include "wire/convert.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kPingInterval{250};
constexpr Millis kSendPatience = std::chrono::seconds(10);
constexpr Millis kScrubPatience = std::chrono::seconds(30);

// A helper that misses a message would wait for it in vain, so the connection then ends.
void SendOrHangUp(const LocalChannel& channel, uint64_t call, wire::ShimMessage message,
                  const std::vector<int>& files = {}) {
  message.set_call(call);
  if (!channel.Send(message, Clock::now() + kSendPatience, files).ok()) channel.Shutdown();
}

void SendDone(const LocalChannel& channel, uint64_t call, const Status& outcome) {
  wire::ShimMessage message;
  wire::Done& done = *message.mutable_done();
  if (!outcome.ok()) *done.mutable_error() = Encode(outcome.error());
  SendOrHangUp(channel, call, std::move(message));
}

}  // namespace

Result<std::shared_ptr<HelperSession>> HelperSession::Open(const RelaySettings& settings,
                                                           const Address& chunkserver,
                                                           HeldNames& held,
                                                           ThreadGroup& disk_threads) {
  SL_ASSIGN(LocalChannel channel, LocalChannel::Connect(settings.socket));
  wire::ShimMessage message;
  wire::Hello& hello = *message.mutable_hello();
  hello.set_protocol_version(kProtocolVersion);
  *hello.mutable_datanode() = NodeOf(chunkserver);
  hello.set_silence_limit_ms(settings.silence_limit.count());
  hello.set_software("QFS");
  hello.set_store("qfs");
  SendOrHangUp(channel, 1, std::move(message));
  wire::HelperMessage reply;
  SL_TRY(channel.Receive(reply, Clock::now() + settings.silence_limit));
  if (reply.welcome().has_refusal()) return Decode(reply.welcome().refusal());
  return std::make_shared<HelperSession>(settings, chunkserver, held, disk_threads,
                                         std::move(channel));
}

HelperSession::HelperSession(const RelaySettings& settings, Address chunkserver, HeldNames& held,
                             ThreadGroup& disk_threads, LocalChannel channel)
    : settings_(settings),
      chunkserver_(std::move(chunkserver)),
      held_(held),
      disk_threads_(disk_threads),
      channel_(std::make_shared<LocalChannel>(std::move(channel))) {}

Error HelperSession::Serve(const std::function<wire::Tally()>& tally) {
  Error ending = Listen(tally).error();
  Close();
  const char* reason = ending.code == ErrorCode::kTimedOut ? "helper_silent" : "helper_gone";
  const std::lock_guard lock(mutex_);
  ended_ = true;
  for (const auto& [chunk, repair] : std::exchange(repairs_, {})) {
    repair.inbox->Post(FailedRepair(reason, ending.message));
  }
  return ending;
}

Status HelperSession::Listen(const std::function<wire::Tally()>& tally) {
  TimePoint heard = Clock::now();
  for (TimePoint next_ping = heard;;) {
    if (Clock::now() >= next_ping) {
      wire::ShimMessage ping;
      *ping.mutable_ping()->mutable_tally() = tally();
      SendOrHangUp(*channel_, NextNumber(), std::move(ping));
      next_ping = Clock::now() + std::max(kPingInterval, settings_.silence_limit / 10);
    }
    wire::HelperMessage message;
    const Result<std::vector<Fd>> received = channel_->Receive(message, next_ping);
    if (received.ok()) {
      heard = Clock::now();
      if (const Status done = Dispatch(message); !done.ok())
        SendDone(*channel_, message.call(), done);
    } else if (received.error().code != ErrorCode::kTimedOut ||
               Clock::now() - heard > settings_.silence_limit) {
      return received.error();
    }
  }
}

Status HelperSession::Dispatch(const wire::HelperMessage& message) {
  const uint64_t call = message.call();
  switch (message.body_case()) {
    case wire::HelperMessage::kPong:
      return {};
    case wire::HelperMessage::kHeld:
      held_.Apply(message.held());
      return {};
    case wire::HelperMessage::kRepairResult:
      Deliver(call, message.repair_result());
      return {};
    case wire::HelperMessage::kOpen:
      return disk_threads_.Start(
          [this, self = shared_from_this(), call, chunk = message.open().block()] {
            if (const Status lent = Lend(call, chunk); !lent.ok()) SendDone(*channel_, call, lent);
          });
    case wire::HelperMessage::kStage:
      return Stage(call, message.stage());
    case wire::HelperMessage::kSeal:
      return Seal(call, message.seal().handle());
    case wire::HelperMessage::kRelease:
      Release(message.release());
      SendDone(*channel_, call, {});
      return {};
    default:
      return MakeError(ErrorCode::kProtocol, "the relay does not know that call; upgrade it");
  }
}

Status HelperSession::Lend(uint64_t call, const wire::BlockRef& chunk) {
  SL_ASSIGN(const ChunkFile found, OpenChunkFile(settings_.chunk_dirs, Decode(chunk)));
  const uint64_t handle = NextNumber();
  {
    const std::lock_guard lock(mutex_);
    handles_[handle] = {chunk.id(), nullptr};
  }
  SendFiles(call, handle, found.folder, found.file);
  return {};
}

Status HelperSession::Stage(uint64_t call, const wire::StageBlock& request) {
  std::unique_lock lock(mutex_);
  const auto repair = repairs_.find(request.block().id());
  if (repair == repairs_.end()) {
    return MakeError(ErrorCode::kInvalidArgument, "the metaserver has not ordered that chunk here");
  }
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError(ErrorCode::kBusy, "cannot make a stream");
  }
  const uint64_t handle = NextNumber();
  handles_[handle] = {repair->first, repair->second.inbox};
  repair->second.inbox->Post(Inbox::Staged{handle, Fd(ends[0])});
  lock.unlock();
  SendFiles(call, handle, "chunkserver", Fd(ends[1]));
  return {};
}

Status HelperSession::Seal(uint64_t call, uint64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = handles_.find(handle);
  if (found == handles_.end() || !found->second.inbox || !repairs_.contains(found->second.chunk)) {
    return MakeError(ErrorCode::kNotFound, "the recovery has ended");
  }
  found->second.inbox->Post(Inbox::Sealed{
      handle,
      [channel = channel_, call](const Status& outcome) { SendDone(*channel, call, outcome); }});
  return {};
}

void HelperSession::Release(const wire::ReleaseBlock& request) {
  const std::lock_guard lock(mutex_);
  const auto found = handles_.extract(request.handle());
  if (!found) return;
  if (found.mapped().inbox) return found.mapped().inbox->Post(Inbox::Released{request.handle()});
  if (!request.has_damage()) return;
  // The chunkserver judges for itself, and reports a corrupt chunk to the metaserver.
  std::ignore = disk_threads_.Start([address = chunkserver_, chunk = found.mapped().chunk] {
    Connection server(address, kScrubPatience);
    const Result<std::vector<uint32_t>> scrubbed = StoredChecksums(server, chunk, /*scrub=*/true);
    Log(LogLevel::kWarning, "the helper found chunk {} damaged; {}", chunk,
        scrubbed.ok() ? "the chunkserver finds it sound" : scrubbed.error().message);
  });
}

void HelperSession::SendFiles(uint64_t call, uint64_t handle, const std::string& volume,
                              const Fd& file) const {
  wire::ShimMessage message;
  message.mutable_files()->set_handle(handle);
  message.mutable_files()->set_volume(volume);
  SendOrHangUp(*channel_, call, std::move(message), {file.get()});
}

void HelperSession::Submit(int64_t chunk, wire::RepairRequest request,
                           std::shared_ptr<Inbox> inbox) {
  const uint64_t call = NextNumber();
  {
    const std::lock_guard lock(mutex_);
    if (ended_) return inbox->Post(FailedRepair("helper_gone", "the helper has gone away"));
    repairs_[chunk] = {call, std::move(inbox)};
  }
  wire::ShimMessage message;
  *message.mutable_repair() = std::move(request);
  SendOrHangUp(*channel_, call, std::move(message));
}

void HelperSession::Deliver(uint64_t call, const wire::RepairResult& result) {
  const std::lock_guard lock(mutex_);
  const auto repair =
      std::ranges::find(repairs_, call, [](const auto& entry) { return entry.second.call; });
  if (repair != repairs_.end()) repairs_.extract(repair).mapped().inbox->Post(result);
}

void HelperSession::Drop(int64_t chunk) {
  std::unique_lock lock(mutex_);
  const auto repair = repairs_.extract(chunk);
  lock.unlock();
  if (!repair) return;
  wire::ShimMessage message;
  message.mutable_cancel();
  SendOrHangUp(*channel_, repair.mapped().call, std::move(message));
}

}  // namespace stripeline::qfs
