#include "cli/coordinator_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/bytes.h"
#include "base/version.h"
#include "wire/coordinator.grpc.pb.h"

namespace stripeline::cli {
namespace {

using Stub = wire::Coordinator::Stub;

constexpr int kMaxReplyBytes = 64 * kMiB;

Error Explain(const grpc::Status& status, const Address& coordinator,
              std::chrono::seconds deadline) {
  switch (status.error_code()) {
    case grpc::UNAVAILABLE:
      return MakeError(
          ErrorCode::kUnavailable,
          "cannot reach a coordinator at {}; start stripeline-coordinator, or give its "
          "address with --coordinator or STRIPELINE_COORDINATOR ({})",
          coordinator.ToString(), status.error_message());
    case grpc::DEADLINE_EXCEEDED:
      return MakeError(ErrorCode::kTimedOut, "the coordinator at {} did not answer in {} s",
                       coordinator.ToString(), deadline.count());
    case grpc::NOT_FOUND:
      return {ErrorCode::kNotFound, status.error_message()};
    case grpc::INVALID_ARGUMENT:
      return {ErrorCode::kInvalidArgument, status.error_message()};
    default:
      return MakeError(ErrorCode::kProtocol, "the server at {} refused with gRPC status {}: {}",
                       coordinator.ToString(), static_cast<int>(status.error_code()),
                       status.error_message());
  }
}

template <typename Request, typename Reply>
Result<Reply> Call(const Address& coordinator,
                   grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                   Request request, std::chrono::seconds deadline = kCoordinatorDeadline) {
  grpc::ChannelArguments arguments;
  // An operator's http_proxy is for the web, and does not lead into the cluster.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  Stub stub(grpc::CreateCustomChannel("dns:///" + coordinator.ToString(),
                                      grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + deadline);
  request.set_protocol_version(kProtocolVersion);
  Reply reply;
  const grpc::Status status = (stub.*method)(&context, request, &reply);
  if (!status.ok()) return Explain(status, coordinator, deadline);
  return reply;
}

}  // namespace

Result<wire::StatusReply> FetchStatus(const Address& coordinator, wire::StatusRequest request,
                                      std::chrono::seconds deadline) {
  return Call(coordinator, &Stub::GetStatus, std::move(request), deadline);
}

Result<wire::HeldGroup> ResolveGroup(const Address& coordinator,
                                     wire::ResolveGroupRequest request) {
  return Call(coordinator, &Stub::ResolveGroup, std::move(request));
}

}  // namespace stripeline::cli
