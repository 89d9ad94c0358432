#include "helper/read/read_service.h"

#include "base/log.h"
#include "base/version.h"
#include "helper/engine/send_window.h"
#include "wire/convert.h"
#include "wire/reads.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

constexpr Millis kWarningInterval{1000};

// Whether the client may go on by itself, or has been refused.
std::string TallyKeyOf(ErrorCode code, bool disputed) {
  const bool refused = IsTokenRefusal(code) || code == ErrorCode::kOutOfRange ||
                       code == ErrorCode::kInvalidArgument || IsCertificateRefusal(code);
  if (disputed && !refused) return "reads.failed.disputed";
  return fmt::format("reads.{}.{}", refused ? "failed" : "fell_back", ErrorName(code));
}

}  // namespace

Status ReadService::Handle(ControlChannel channel, const wire::DriverMessage& first) {
  wire::ReadCall call;
  if (!first.has_read_call() || !call.ParseFromString(first.read_call()) || channel.mid_message()) {
    return MakeError(ErrorCode::kProtocol,
                     "{} sent the clients' port something other than one read",
                     channel.socket().peer());
  }
  const AttemptId id = channel.attempt();
  // HDFS's tokens say who may read. No other store has any.
  const bool needs_certificate = call.has_group() && call.group().store() != "hdfs";
  Status accepted = needs_certificate ? channel.socket().CheckRole(Role::kReadOnly) : Status();
  if (!accepted.ok()) {
    AuditAs(channel.socket().principal(),
            {.from = channel.socket().peer(), .action = "read", .outcome = accepted});
  }
  StopPacing(channel.socket());
  const auto client = std::make_shared<ClientStream>(std::move(channel).TakeSocket(), id);
  if (!accepted.ok()) {
    Refuse(accepted.error(), std::move(*client));
    return {};
  }
  if (call.protocol_version() != kProtocolVersion) {
    accepted = MakeError(ErrorCode::kProtocol, "this helper speaks protocol {}, not {}",
                         kProtocolVersion, call.protocol_version());
  } else if (!call.has_group()) {
    wire::ReadReply reply;
    reply.set_done(true);
    Finish(reply, std::move(*client), TimePoint());
  } else {
    accepted =
        drivers_.Start([this, client, call = std::move(call)] { Serve(call, std::move(*client)); });
  }
  if (!accepted.ok()) Refuse(accepted.error(), std::move(*client));
  return {};
}

void ReadService::Serve(const wire::ReadCall& call, ClientStream client) {
  const Millis allowed =
      call.deadline_ms() == 0 ? kDefaultReadDeadline : Millis(call.deadline_ms());
  const TimePoint deadline = Clock::now() + std::min(allowed, kMaxReadDeadline);
  Result<ReadRequest> request = ReadRequest::Make(call, identity_, directory_);
  if (!request.ok()) return Refuse(request.error(), std::move(client));
  ReadJob job(host_, *std::move(request), client, deadline);
  const wire::ReadReply reply = job.Run();
  Count(reply, job, call);
  Finish(reply, std::move(client), deadline);
}

void ReadService::Refuse(const Error& error, ClientStream client) {
  tallies_.Add(TallyKeyOf(error.code, /*disputed=*/false), 1);
  wire::ReadReply reply;
  reply.set_done(true);
  *reply.mutable_error() = Encode(error);
  Finish(reply, std::move(client), TimePoint());
}

void ReadService::Finish(const wire::ReadReply& reply, ClientStream client, TimePoint deadline) {
  std::optional<Socket> socket = std::move(client).Finish(reply, deadline);
  if (socket) server_.Park(*std::move(socket));
}

void ReadService::Count(const wire::ReadReply& reply, const ReadJob& job,
                        const wire::ReadCall& call) {
  if (reply.has_error()) {
    tallies_.Add(TallyKeyOf(Decode(reply.error()).code, reply.disputed()), 1);
  } else if (job.rebuilt()) {
    tallies_.Add("reads.pipelined", 1);
    if (!job.had_spare()) tallies_.Add("reads.no_spare", 1);
  }
  if ((!reply.has_error() && !reply.disputed()) || Clock::now() < next_warning_.load()) return;
  next_warning_ = Clock::now() + kWarningInterval;
  Log(LogLevel::kWarning, "a client's read of blk_{} {}", call.group().id(),
      reply.has_error() ? "failed: " + reply.error().message()
                        : "went around a block that is in doubt");
}

}  // namespace stripeline
