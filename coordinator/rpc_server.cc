#include "coordinator/rpc_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "coordinator/limits.h"
#include "wire/coordinator.grpc.pb.h"

namespace stripeline::coordinator {
namespace {

constexpr int kMaxThreads = 256;
constexpr size_t kMaxBufferBytes = 256 * kMiB;
constexpr int kMaxIdleConnectionMs = 5 * 60 * 1000;
constexpr Millis kShutdownGrace(1000);
// A refused helper tries again every second.
constexpr Millis kWarningPause(10'000);

constexpr Metrics::Series kRequests{"stripeline_coordinator_requests_total",
                                    "Calls served, by method and outcome."};
constexpr Metrics::Series kPlanSeconds{"stripeline_coordinator_plan_seconds",
                                       "Time to answer a request for a plan."};

grpc::StatusCode ToGrpc(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return grpc::INVALID_ARGUMENT;
    case ErrorCode::kNotFound:
      return grpc::NOT_FOUND;
    case ErrorCode::kAlreadyExists:
      return grpc::ALREADY_EXISTS;
    case ErrorCode::kBusy:
      return grpc::RESOURCE_EXHAUSTED;
    case ErrorCode::kProtocol:
      return grpc::FAILED_PRECONDITION;
    case ErrorCode::kUnrecoverable:
      return grpc::DATA_LOSS;
    default:
      return grpc::INTERNAL;
  }
}

Error UnknownVersion(uint32_t version) {
  return MakeError(ErrorCode::kProtocol,
                   "protocol version {} is unknown to this coordinator ({}), which speaks version "
                   "{}; run one release of Stripeline on both sides",
                   version, ProductVersion(), kProtocolVersion);
}

class CoordinatorService final : public wire::Coordinator::Service {
 public:
  CoordinatorService(RpcHandlers handlers, Metrics& metrics)
      : handlers_(std::move(handlers)), metrics_(metrics) {}

  grpc::Status Heartbeat(grpc::ServerContext* context, const wire::HeartbeatRequest* request,
                         wire::HeartbeatReply* reply) override {
    return Answer("Heartbeat", handlers_.heartbeat, *context, *request, *reply);
  }

  grpc::Status PlanRepair(grpc::ServerContext* context, const wire::PlanRepairRequest* request,
                          wire::PlanRepairReply* reply) override {
    const TimePoint start = Clock::now();
    grpc::Status status = Answer("PlanRepair", handlers_.plan_repair, *context, *request, *reply);
    metrics_.ObserveSeconds(kPlanSeconds, SecondsSince(start));
    return status;
  }

  grpc::Status GetStatus(grpc::ServerContext* context, const wire::StatusRequest* request,
                         wire::StatusReply* reply) override {
    return Answer("GetStatus", handlers_.get_status, *context, *request, *reply);
  }

  grpc::Status ResolveGroup(grpc::ServerContext* context, const wire::ResolveGroupRequest* request,
                            wire::HeldGroup* reply) override {
    return Answer("ResolveGroup", handlers_.resolve_group, *context, *request, *reply);
  }

 private:
  template <typename Request, typename Reply>
  grpc::Status Answer(const char* method,
                      const std::function<Result<Reply>(const Request&)>& handler,
                      const grpc::ServerContext& context, const Request& request, Reply& reply) {
    Result<Reply> result = request.protocol_version() == kProtocolVersion
                               ? handler(request)
                               : UnknownVersion(request.protocol_version());
    const std::string outcome(result.ok() ? "ok" : ErrorName(result.error().code));
    metrics_.Count(kRequests, 1, {{"method", method}, {"outcome", outcome}});
    if (!result.ok()) return Refuse(method, context, result.error());
    reply = *std::move(result);
    return grpc::Status::OK;
  }

  grpc::Status Refuse(const char* method, const grpc::ServerContext& context, const Error& error) {
    // The message travels in a header, which clients limit to 8 KiB.
    const std::string message(Clipped(error.message, kMaxReasonBytes));
    const TimePoint now = Clock::now();
    TimePoint due = next_warning_;
    const bool warn = now >= due && next_warning_.compare_exchange_strong(due, now + kWarningPause);
    Log(warn ? LogLevel::kWarning : LogLevel::kDebug, "refused {} from {}: {}", method,
        context.peer(), message);
    return {ToGrpc(error.code), message};
  }

  const RpcHandlers handlers_;
  Metrics& metrics_;
  std::atomic<TimePoint> next_warning_{TimePoint()};
};

}  // namespace

struct RpcServer::State {
  State(RpcHandlers handlers, Metrics& metrics) : service(std::move(handlers), metrics) {}

  CoordinatorService service;
  std::unique_ptr<grpc::Server> server;
};

Result<std::unique_ptr<RpcServer>> RpcServer::Start(const Address& listen, RpcHandlers handlers,
                                                    Metrics& metrics) {
  auto state = std::make_unique<State>(std::move(handlers), metrics);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(listen.ToString(), grpc::InsecureServerCredentials(), &port);
  // Otherwise a second coordinator would share the port, and get half of the helpers.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kMaxIdleConnectionMs);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetMaxSendMessageSize(kMaxReplyBytes);
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.SetMaxThreads(kMaxThreads).Resize(kMaxBufferBytes));
  builder.RegisterService(&state->service);
  state->server = builder.BuildAndStart();
  if (state->server == nullptr) {
    return MakeError(ErrorCode::kUnavailable,
                     "cannot listen on {}: the port is taken, or the address is not this "
                     "machine's; change listen",
                     listen.ToString());
  }
  return std::unique_ptr<RpcServer>(
      new RpcServer(std::move(state), {listen.host, static_cast<uint16_t>(port)}));
}

RpcServer::RpcServer(std::unique_ptr<State> state, Address address)
    : state_(std::move(state)), address_(std::move(address)) {}

RpcServer::~RpcServer() {
  state_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace stripeline::coordinator
