#include "coordinator/serving/rpc_server.h"

#include <fmt/format.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "coordinator/limits.h"
#include "coordinator/serving/call_loop.h"
#include "coordinator/serving/callers.h"
#include "coordinator/serving/connection_gate.h"
#include "rpc/prepare.h"
#include "rpc/statuses.h"
#include "wire/controls.h"
#include "wire/coordinator.grpc.pb.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::coordinator {
namespace {

constexpr std::string_view kServicePath = "/stripeline.wire.Coordinator/";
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
constexpr Method kChangeControls{"ChangeControls", Role::kAdmin};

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

AuditEvent EventOf(const Method& /*method*/, const wire::ChangeControlsRequest& request) {
  return {.action = "control", .arguments = Summary(request.change())};
}

Error UnknownVersion(uint32_t version) {
  return MakeError(ErrorCode::kProtocol,
                   "protocol version {} is unknown to this coordinator ({}), which speaks version "
                   "{}; run one release of Stripeline on both sides",
                   version, ProductVersion(), kProtocolVersion);
}

// A stranger is refused before its request is parsed.
class CoordinatorService {
 public:
  CoordinatorService(RpcHandlers handlers, Callers& callers, ConnectionGate& gate, Metrics& metrics)
      : handlers_(std::move(handlers)), callers_(callers), gate_(gate), metrics_(metrics) {}

  CallLoop::Admission Admit(grpc::GenericServerContext& context) {
    const std::string_view path = context.method();
    const std::string_view name =
        path.starts_with(kServicePath) ? path.substr(kServicePath.size()) : "";
    if (name == kHeartbeat.name) return Admit(kHeartbeat, handlers_.heartbeat, context);
    if (name == kPlanRepair.name) return Admit(kPlanRepair, handlers_.plan_repair, context);
    if (name == kGetStatus.name) return Admit(kGetStatus, handlers_.get_status, context);
    if (name == kResolveGroup.name) return Admit(kResolveGroup, handlers_.resolve_group, context);
    if (name == kChangeControls.name)
      return Admit(kChangeControls, handlers_.change_controls, context);
    return {.answer = [](grpc::ByteBuffer* /*request*/, grpc::ByteBuffer& /*reply*/) {
      return grpc::Status(grpc::UNIMPLEMENTED, "this coordinator has no such call; upgrade it");
    }};
  }

 private:
  template <typename Request, typename Reply>
  using Handler = std::function<Result<Reply>(const Request&)>;

  // The audit trail tells what a known caller tried to do.
  static bool IsWorthReading(const Method& method, const Caller& caller) {
    return caller.MayActAs(method.role == Role::kAdmin ? Role::kReadOnly : method.role).ok();
  }

  template <typename Request, typename Reply>
  CallLoop::Admission Admit(const Method& method, const Handler<Request, Reply>& handler,
                            grpc::ServerContext& context) {
    Caller caller = callers_.Identify(context);
    if (caller.MayActAs(method.role).ok()) gate_.Vouch(caller.address);
    const bool reads = IsWorthReading(method, caller);
    return {reads, method.role != Role::kHelper,
            [this, &method, &handler, &context, caller = std::move(caller), start = Clock::now()](
                grpc::ByteBuffer* request, grpc::ByteBuffer& bytes) {
              const Result<Reply> reply = Answer(method, handler, caller, request);
              if (&method == &kPlanRepair)
                metrics_.ObserveSeconds(kPlanSeconds, SecondsSince(start));
              if (!reply.ok()) {
                return rpc::StatusOf(Refuse(method.name, caller.address, reply.error()), context);
              }
              bool is_own = false;
              return grpc::SerializationTraits<Reply>::Serialize(*reply, &bytes, &is_own);
            }};
  }

  template <typename Request, typename Reply>
  Result<Reply> Answer(const Method& method, const Handler<Request, Reply>& handler,
                       const Caller& caller, grpc::ByteBuffer* bytes) {
    Status allowed = caller.MayActAs(method.role);
    Request request;
    const bool is_read =
        bytes != nullptr && grpc::SerializationTraits<Request>::Deserialize(bytes, &request).ok();
    if (!is_read && IsWorthReading(method, caller)) {
      allowed = MakeError(ErrorCode::kProtocol,
                          "the request is cut off, malformed, or over {} bytes", kMaxRequestBytes);
    } else if (allowed.ok() && request.protocol_version() != kProtocolVersion) {
      allowed = UnknownVersion(request.protocol_version());
    }
    Result<Reply> result = allowed.ok() ? handler(request) : allowed.error();
    if (method.role == Role::kAdmin ||
        (!allowed.ok() && IsCertificateRefusal(allowed.error().code))) {
      AuditEvent event = is_read ? EventOf(method, request) : AuditEvent{.action = method.name};
      event.from = caller.address.ToString();
      if (!result.ok()) event.outcome = result.error();
      AuditAs(caller.principal, std::move(event));
    }
    const std::string outcome(result.ok() ? "ok" : ErrorName(result.error().code));
    metrics_.Count(kRequests, 1, {{"method", method.name}, {"outcome", outcome}});
    return result;
  }

  Error Refuse(const char* method, const Address& peer, const Error& error) {
    // The message travels in a header, which clients limit to 8 KiB.
    const std::string message(Clipped(error.message, kMaxReasonBytes));
    const TimePoint now = Clock::now();
    TimePoint due = next_warning_;
    const bool stands_by = error.code == ErrorCode::kUnavailable;
    const bool warn =
        !stands_by && now >= due && next_warning_.compare_exchange_strong(due, now + kWarningPause);
    Log(warn ? LogLevel::kWarning : LogLevel::kDebug, "refused {} from {}: {}", method,
        peer.ToString(), message);
    return {error.code, message};
  }

  const RpcHandlers handlers_;
  Callers& callers_;
  ConnectionGate& gate_;
  Metrics& metrics_;
  std::atomic<TimePoint> next_warning_{TimePoint()};
};

void SetLimits(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, kMaxIdleConnectionMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, kMaxConnectionAgeMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, kConnectionAgeGraceMs);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  // Calls are small and many, so these cost more than they give.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetMaxSendMessageSize(kMaxReplyBytes);
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(kMaxBufferBytes));
}

}  // namespace

struct RpcServer::State {
  explicit State(const TlsPtr& tls) : callers(tls) {}

  Callers callers;
  const std::shared_ptr<grpc::ServerCredentials> credentials = callers.ServerCredentials();
  std::unique_ptr<ConnectionGate> gate;
  std::unique_ptr<CoordinatorService> service;
  std::unique_ptr<CallLoop> loop;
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
  rpc::PrepareGrpc();
  auto state = std::make_unique<State>(tls);
  state->gate = *std::move(gate);
  state->service = std::make_unique<CoordinatorService>(std::move(handlers), state->callers,
                                                        *state->gate, metrics);
  grpc::ServerBuilder builder;
  SetLimits(builder);
  state->loop = std::make_unique<CallLoop>(
      builder, kMaxOperatorCalls,
      [&service = *state->service](auto& context) { return service.Admit(context); });
  state->acceptor = builder.experimental().AddExternalConnectionAcceptor(ConnectionType::FROM_FD,
                                                                         state->credentials);
  state->server = builder.BuildAndStart();
  if (state->server == nullptr) return Error{ErrorCode::kUnavailable, "cannot start gRPC"};
  const Address address{listen.host, state->gate->port()};
  std::unique_ptr<RpcServer> self(new RpcServer(std::move(state), address));
  SL_TRY(self->state_->loop->Start());
  SL_TRY(self->state_->gate->Start([&acceptor = *self->state_->acceptor](int descriptor) {
    Acceptor::NewConnectionParameters connection{.fd = descriptor};
    acceptor.HandleNewConnection(&connection);
  }));
  return self;
}

RpcServer::RpcServer(std::unique_ptr<State> state, Address address)
    : state_(std::move(state)), address_(std::move(address)) {}

RpcServer::~RpcServer() {
  state_->gate->Stop();
  state_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  state_->loop->Stop();
}

}  // namespace stripeline::coordinator
