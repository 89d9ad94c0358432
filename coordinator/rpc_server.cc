#include "coordinator/rpc_server.h"

#include <fmt/format.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "coordinator/callers.h"
#include "coordinator/connection_gate.h"
#include "coordinator/limits.h"
#include "rpc/statuses.h"
#include "wire/coordinator.grpc.pb.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::coordinator {
namespace {

constexpr int kMaxThreads = 256;
constexpr size_t kMaxBufferBytes = 256 * kMiB;
constexpr int kMaxIdleConnectionMs = 60'000;
// So that callers soon see our own certificate again.
constexpr int kMaxConnectionAgeMs = 10 * 60'000;
constexpr int kConnectionAgeGraceMs = 30'000;
constexpr Millis kShutdownGrace(1000);
// A refused helper tries again every second.
constexpr Millis kWarningPause(10'000);

constexpr Metrics::Series kRequests{"stripeline_coordinator_requests_total",
                                    "Calls served, by method and outcome."};
constexpr Metrics::Series kPlanSeconds{"stripeline_coordinator_plan_seconds",
                                       "Time to answer a request for a plan."};

struct Method {
  const char* name;
  Role role;
};

constexpr Method kHeartbeat{"Heartbeat", Role::kHelper};
constexpr Method kPlanRepair{"PlanRepair", Role::kHelper};
constexpr Method kGetStatus{"GetStatus", Role::kReadOnly};
constexpr Method kResolveGroup{"ResolveGroup", Role::kAdmin};

// Only admin actions are audited when they are allowed.
template <typename Request>
AuditEvent EventOf(const Method& method, const Request& /*request*/) {
  return {.action = method.name};
}

AuditEvent EventOf(const Method& /*method*/, const wire::ResolveGroupRequest& request) {
  if (request.release()) return {.action = "release", .arguments = request.name()};
  return {.action = "trust",
          .arguments = fmt::format("{} {}", Clipped(request.name(), kMaxNameBytes),
                                   fmt::join(request.trusted(), ","))};
}

Error UnknownVersion(uint32_t version) {
  return MakeError(ErrorCode::kProtocol,
                   "protocol version {} is unknown to this coordinator ({}), which speaks version "
                   "{}; run one release of Stripeline on both sides",
                   version, ProductVersion(), kProtocolVersion);
}

// The calls are unary. gRPC's streamed form lets a stranger be refused before a request is parsed.
class CoordinatorService final : public wire::Coordinator::StreamedUnaryService {
 public:
  template <typename Request, typename Reply>
  using Call = grpc::ServerUnaryStreamer<Request, Reply>;

  CoordinatorService(RpcHandlers handlers, Callers& callers, ConnectionGate& gate, Metrics& metrics)
      : handlers_(std::move(handlers)), callers_(callers), gate_(gate), metrics_(metrics) {}

  grpc::Status StreamedHeartbeat(
      grpc::ServerContext* context,
      Call<wire::HeartbeatRequest, wire::HeartbeatReply>* call) override {
    return Answer(kHeartbeat, handlers_.heartbeat, *context, *call);
  }

  grpc::Status StreamedPlanRepair(
      grpc::ServerContext* context,
      Call<wire::PlanRepairRequest, wire::PlanRepairReply>* call) override {
    const TimePoint start = Clock::now();
    grpc::Status status = Answer(kPlanRepair, handlers_.plan_repair, *context, *call);
    metrics_.ObserveSeconds(kPlanSeconds, SecondsSince(start));
    return status;
  }

  grpc::Status StreamedGetStatus(grpc::ServerContext* context,
                                 Call<wire::StatusRequest, wire::StatusReply>* call) override {
    return Answer(kGetStatus, handlers_.get_status, *context, *call);
  }

  grpc::Status StreamedResolveGroup(
      grpc::ServerContext* context,
      Call<wire::ResolveGroupRequest, wire::HeldGroup>* call) override {
    return Answer(kResolveGroup, handlers_.resolve_group, *context, *call);
  }

 private:
  template <typename Request, typename Reply>
  using Handler = std::function<Result<Reply>(const Request&)>;

  template <typename Request, typename Reply>
  grpc::Status Answer(const Method& method, const Handler<Request, Reply>& handler,
                      grpc::ServerContext& context, Call<Request, Reply>& call) {
    const Caller caller = callers_.Identify(context);
    Status allowed = caller.MayActAs(method.role);
    if (allowed.ok()) gate_.Vouch(caller.address);
    Request request;
    // The audit trail tells what a known caller tried to do.
    const bool worth_reading =
        allowed.ok() || (method.role == Role::kAdmin && caller.MayActAs(Role::kReadOnly).ok());
    if (worth_reading && !call.Read(&request)) {
      allowed = MakeError(ErrorCode::kProtocol, "the request is malformed, or over {} bytes",
                          kMaxRequestBytes);
    }
    const Result<Reply> result = allowed.ok() ? Handle(method, handler, request) : allowed.error();
    if (method.role == Role::kAdmin ||
        (!allowed.ok() && IsCertificateRefusal(allowed.error().code))) {
      AuditEvent event =
          worth_reading ? EventOf(method, request) : AuditEvent{.action = method.name};
      event.from = caller.address.ToString();
      if (!result.ok()) event.outcome = result.error();
      AuditAs(caller.principal, std::move(event));
    }
    const std::string outcome(result.ok() ? "ok" : ErrorName(result.error().code));
    metrics_.Count(kRequests, 1, {{"method", method.name}, {"outcome", outcome}});
    if (!result.ok()) {
      return rpc::StatusOf(Refuse(method.name, caller.address, result.error()), context);
    }
    call.WriteLast(*result, {});
    return grpc::Status::OK;
  }

  template <typename Request, typename Reply>
  Result<Reply> Handle(const Method& method, const Handler<Request, Reply>& handler,
                       const Request& request) {
    if (request.protocol_version() != kProtocolVersion) {
      return UnknownVersion(request.protocol_version());
    }
    if (method.role == Role::kHelper) return handler(request);
    Result<Reply> result =
        ++operator_calls_ <= kMaxOperatorCalls
            ? handler(request)
            : MakeError(ErrorCode::kBusy, "{} commands are being served; try again",
                        kMaxOperatorCalls);
    --operator_calls_;
    return result;
  }

  Error Refuse(const char* method, const Address& peer, const Error& error) {
    // The message travels in a header, which clients limit to 8 KiB.
    const std::string message(Clipped(error.message, kMaxReasonBytes));
    const TimePoint now = Clock::now();
    TimePoint due = next_warning_;
    const bool warn = now >= due && next_warning_.compare_exchange_strong(due, now + kWarningPause);
    Log(warn ? LogLevel::kWarning : LogLevel::kDebug, "refused {} from {}: {}", method,
        peer.ToString(), message);
    return {error.code, message};
  }

  const RpcHandlers handlers_;
  Callers& callers_;
  ConnectionGate& gate_;
  Metrics& metrics_;
  std::atomic<int> operator_calls_ = 0;
  std::atomic<TimePoint> next_warning_{TimePoint()};
};

void SetLimits(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kMaxIdleConnectionMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, kMaxConnectionAgeMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, kConnectionAgeGraceMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetMaxSendMessageSize(kMaxReplyBytes);
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.SetMaxThreads(kMaxThreads).Resize(kMaxBufferBytes));
}

}  // namespace

struct RpcServer::State {
  explicit State(const TlsPtr& tls) : callers(tls) {}

  Callers callers;
  const std::shared_ptr<grpc::ServerCredentials> credentials = callers.ServerCredentials();
  std::unique_ptr<ConnectionGate> gate;
  std::unique_ptr<CoordinatorService> service;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
};

Result<std::unique_ptr<RpcServer>> RpcServer::Start(const Address& listen, const TlsPtr& tls,
                                                    RpcHandlers handlers, Metrics& metrics) {
  using Acceptor = grpc::experimental::ExternalConnectionAcceptor;
  using ConnectionType = grpc::ServerBuilder::experimental_type::ExternalConnectionType;
  Result<std::unique_ptr<ConnectionGate>> gate = ConnectionGate::Open(
      listen, tls != nullptr, ConnectionGate::Limits::OfThisProcess(), metrics);
  if (!gate.ok()) {
    return MakeError(ErrorCode::kUnavailable, "{}; change listen", gate.error().message);
  }
  rpc::QuietGrpcLog();
  auto state = std::make_unique<State>(tls);
  state->gate = *std::move(gate);
  state->service = std::make_unique<CoordinatorService>(std::move(handlers), state->callers,
                                                        *state->gate, metrics);
  grpc::ServerBuilder builder;
  SetLimits(builder);
  builder.RegisterService(state->service.get());
  state->acceptor = builder.experimental().AddExternalConnectionAcceptor(ConnectionType::FROM_FD,
                                                                         state->credentials);
  state->server = builder.BuildAndStart();
  if (state->server == nullptr) return Error{ErrorCode::kUnavailable, "cannot start gRPC"};
  SL_TRY(state->gate->Start([&acceptor = *state->acceptor](int descriptor) {
    Acceptor::NewConnectionParameters connection{.fd = descriptor};
    acceptor.HandleNewConnection(&connection);
  }));
  const Address address{listen.host, state->gate->port()};
  return std::unique_ptr<RpcServer>(new RpcServer(std::move(state), address));
}

RpcServer::RpcServer(std::unique_ptr<State> state, Address address)
    : state_(std::move(state)), address_(std::move(address)) {}

RpcServer::~RpcServer() {
  state_->gate->Stop();
  state_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace stripeline::coordinator
