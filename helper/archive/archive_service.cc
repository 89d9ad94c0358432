#include "helper/archive/archive_service.h"

#include "base/version.h"
#include "helper/archive/encode_job.h"
#include "helper/archive/in_place_job.h"
#include "helper/archive/patch_job.h"
#include "helper/upkeep/remake_job.h"
#include "helper/upkeep/verify_job.h"
#include "wire/convert.h"
#include "wire/reads.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

constexpr Millis kLongestCall = std::chrono::hours(24);

wire::ReadReply Refusal(const Error& error) {
  wire::ReadReply reply;
  *reply.mutable_error() = Encode(error);
  return reply;
}

}  // namespace

ArchiveService::ArchiveService(size_t slots, const Surroundings& around)
    : around_(around),
      slots_(slots, around.plans.metrics, "archive"),
      session_host_{around.plans.engine,        slots_,
                    around.plans.metrics,       around.plans.answers_to,
                    around.plans.stall_timeout, around.plans.switched_off,
                    around.plans.rank,          &around.plans.slots},
      participants_(session_host_, around.peer_server),
      encode_host_{around.repairs.settings, around.repairs.driver, around.plans.metrics,
                   session_host_.stopping},
      drivers_(slots) {}

Status ArchiveService::Handle(ControlChannel channel, const std::string& message) {
  wire::EncodeCall call;
  if (!call.ParseFromString(message) || channel.mid_message()) {
    return MakeError(ErrorCode::kProtocol, "{} sent a malformed call", channel.socket().peer());
  }
  // HDFS's tokens say who may write. No other store has any.
  Status accepted =
      call.group().store() == "hdfs" ? Status() : channel.socket().CheckRole(Role::kAdmin);
  if (!accepted.ok()) {
    AuditAs(channel.socket().principal(),
            {.from = channel.socket().peer(), .action = "archive", .outcome = accepted});
  } else if (call.protocol_version() != kProtocolVersion) {
    accepted = MakeError(ErrorCode::kProtocol, "this helper speaks protocol {}, not {}",
                         kProtocolVersion, call.protocol_version());
  }
  const AttemptId id = channel.attempt();
  const auto client = std::make_shared<ClientStream>(std::move(channel).TakeSocket(), id);
  if (accepted.ok()) {
    accepted = drivers_.Start([this, client, call = std::move(call)] {
      wire::ReadReply reply = Serve(call, *client);
      Finish(std::move(reply), std::move(*client), Clock::now() + kMaxReadDeadline);
    });
  }
  if (!accepted.ok()) Finish(Refusal(accepted.error()), std::move(*client), TimePoint());
  return {};
}

wire::ReadReply ArchiveService::Serve(const wire::EncodeCall& call, ClientStream& client) {
  Result<EncodeRequest> request =
      EncodeRequest::Make(call, around_.repairs.identity, around_.directory);
  if (!request.ok()) return Refusal(request.error());
  const std::string group = request->task.group.Name();
  wire::ReadReply reply = Drive(call, *std::move(request), client);
  reply.set_held(around_.repairs.ledger.Find(group).has_value());
  return reply;
}

wire::ReadReply ArchiveService::Drive(const wire::EncodeCall& call, EncodeRequest request,
                                      ClientStream& client) {
  const Millis allowed = call.deadline_ms() == 0 ? kLongestCall : Millis(call.deadline_ms());
  const TimePoint deadline = Clock::now() + std::min(allowed, kLongestCall);
  const bool verifies = call.upkeep() == wire::EncodeCall::UPKEEP_VERIFY;
  if (call.upkeep() != wire::EncodeCall::UPKEEP_NONE && !verifies) {
    return RemakeJob(encode_host_, around_.repairs.planner, call, std::move(request), client,
                     deadline)
        .Run(jobs_);
  }
  const JobBoard::Call listing(jobs_, call);
  if (verifies) return VerifyJob(encode_host_, std::move(request), client, deadline).Run();
  if (request.in_place) return InPlaceJob(encode_host_, std::move(request), client, deadline).Run();
  if (request.patch) return PatchJob(encode_host_, std::move(request), client, deadline).Run();
  return EncodeJob(encode_host_, std::move(request), client, deadline).Run();
}

void ArchiveService::Finish(wire::ReadReply reply, ClientStream client, TimePoint deadline) const {
  reply.set_done(true);
  if (std::optional<Socket> socket = std::move(client).Finish(reply, deadline)) {
    around_.client_server.Park(*std::move(socket));
  }
}

}  // namespace stripeline
