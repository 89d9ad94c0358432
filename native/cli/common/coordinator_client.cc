#include "cli/common/coordinator_client.h"

#include "base/version.h"

namespace stripeline::cli {
namespace {

Error Explain(const Error& error, const rpc::CoordinatorChannel& channel,
              const std::string& coordinator, std::chrono::seconds deadline) {
  if (error.code == ErrorCode::kTimedOut) {
    return MakeError(ErrorCode::kTimedOut, "the coordinator at {} did not answer in {} s",
                     coordinator, deadline.count());
  }
  if (error.code != ErrorCode::kUnavailable) return error;
  if (channel.StandsBy(std::chrono::seconds(1))) {
    return MakeError(ErrorCode::kUnavailable,
                     "no coordinator at {} is active; name all of them in --coordinator, with "
                     "commas ({})",
                     coordinator, error.message);
  }
  return channel.FindTlsFault().value_or(
      MakeError(ErrorCode::kUnavailable,
                "cannot reach a coordinator at {}; start stripeline-coordinator, or give its "
                "address with --coordinator or STRIPELINE_COORDINATOR ({})",
                coordinator, error.message));
}

template <typename Request>
auto Call(const rpc::CoordinatorAddress& coordinator, Request request,
          std::chrono::seconds deadline) {
  const rpc::CoordinatorChannel channel(coordinator);
  request.set_protocol_version(kProtocolVersion);
  auto reply = channel.Call(request, {deadline});
  if (!reply.ok())
    reply = Explain(reply.error(), channel, ToString(coordinator.addresses), deadline);
  return reply;
}

}  // namespace

Result<wire::StatusReply> FetchStatus(const rpc::CoordinatorAddress& coordinator,
                                      wire::StatusRequest request, std::chrono::seconds deadline) {
  return Call(coordinator, std::move(request), deadline);
}

Result<wire::HeldGroup> ResolveGroup(const rpc::CoordinatorAddress& coordinator,
                                     wire::ResolveGroupRequest request) {
  return Call(coordinator, std::move(request), kCoordinatorDeadline);
}

Status ChangeControls(const rpc::CoordinatorAddress& coordinator, const wire::ControlList& change) {
  wire::ChangeControlsRequest request;
  *request.mutable_change() = change;
  SL_TRY(Call(coordinator, std::move(request), kCoordinatorDeadline));
  return {};
}

}  // namespace stripeline::cli
