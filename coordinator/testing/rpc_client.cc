#include "coordinator/testing/rpc_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/testing/support.h"
#include "base/version.h"
#include "coordinator/limits.h"
#include "wire/coordinator.grpc.pb.h"

namespace stripeline::coordinator {

using Stub = wire::Coordinator::Stub;

struct RpcClient::State {
  template <typename Request, typename Reply>
  Result<Reply> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                     const Request& request) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    Reply reply;
    const grpc::Status status = (stub.*method)(&context, request, &reply);
    if (status.ok()) return reply;
    return MakeError(ErrorCode::kUnavailable, "gRPC {}: {}", static_cast<int>(status.error_code()),
                     status.error_message());
  }

  Stub stub;
};

RpcClient::RpcClient(const Address& coordinator) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  state_ = std::make_unique<State>(State{Stub(grpc::CreateCustomChannel(
      coordinator.ToString(), grpc::InsecureChannelCredentials(), arguments))});
}

RpcClient::~RpcClient() = default;

Result<wire::HeartbeatReply> RpcClient::Send(const wire::HeartbeatRequest& request) const {
  return state_->Call(&Stub::Heartbeat, request);
}

Result<wire::PlanRepairReply> RpcClient::Send(const wire::PlanRepairRequest& request) const {
  return state_->Call(&Stub::PlanRepair, request);
}

Result<wire::StatusReply> RpcClient::Send(const wire::StatusRequest& request) const {
  return state_->Call(&Stub::GetStatus, request);
}

Result<wire::HeldGroup> RpcClient::Send(const wire::ResolveGroupRequest& request) const {
  return state_->Call(&Stub::ResolveGroup, request);
}

wire::StatusReply RpcClient::FetchStatus() const {
  wire::StatusRequest request;
  request.set_protocol_version(kProtocolVersion);
  const Result<wire::StatusReply> reply = Send(request);
  EXPECT_TRUE(IsOk(reply));
  return reply.ok() ? *reply : wire::StatusReply();
}

uint64_t RpcClient::PipelinedRepairs() const {
  return (*FetchStatus().mutable_counts())["repairs.pipelined"];
}

}  // namespace stripeline::coordinator
