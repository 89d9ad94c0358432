#include "rpc/coordinator_channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include "base/bytes.h"
#include "base/version.h"
#include "rpc/first_bytes.h"
#include "rpc/prepare.h"
#include "rpc/statuses.h"
#include "wire/coordinator.grpc.pb.h"

namespace stripeline::rpc {
namespace {

namespace grpc_tls = grpc::experimental;
using Stub = wire::Coordinator::Stub;

constexpr int kMaxReplyBytes = 64 * kMiB;
constexpr Millis kGreetingPatience{1000};
constexpr Millis kLeastPatience{1000};  // With any one coordinator.
constexpr Millis kFarewellPatience{300};
constexpr Millis kSearchInterval{3000};

template <typename Reply>
bool HasLapsed(const Reply& reply) {
  if constexpr (requires { reply.lease_lapsed(); }) return reply.lease_lapsed();
  return false;
}

template <typename Reply>
bool IsLastWord(const Result<Reply>& reply) {
  if (reply.ok()) return !HasLapsed(*reply);
  return reply.error().code != ErrorCode::kUnavailable &&
         reply.error().code != ErrorCode::kTimedOut;
}

// Judges the coordinator's certificate, and keeps the verdict, which gRPC would not pass on.
class Judge {
 public:
  Judge(std::shared_ptr<const Credentials> credentials, Address coordinator)
      : credentials_(std::move(credentials)), coordinator_(std::move(coordinator)) {}

  Status Check(const std::string& chain_pem) {
    const Result<Principal> principal = credentials_->Verify(
        chain_pem, Credentials::Side::kServer,
        "the certificate of the coordinator at " + coordinator_.ToString(), coordinator_.host);
    Status verdict = principal.ok() ? principal->MayActAs(Role::kHelper) : principal.error();
    const std::lock_guard lock(mutex_);
    verdict_ = verdict;
    return verdict;
  }

  Status verdict() const {
    const std::lock_guard lock(mutex_);
    return verdict_;
  }

 private:
  const std::shared_ptr<const Credentials> credentials_;
  const Address coordinator_;
  mutable std::mutex mutex_;
  Status verdict_;
};

class Verifier final : public grpc_tls::ExternalCertificateVerifier {
 public:
  explicit Verifier(std::shared_ptr<Judge> judge) : judge_(std::move(judge)) {}

  bool Verify(grpc_tls::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* now) override {
    const grpc::string_ref own = request->peer_cert();
    const grpc::string_ref others = request->peer_cert_full_chain();
    const Status verdict =
        judge_->Check(std::string(own.begin(), own.end()).append(others.begin(), others.end()));
    *now = verdict.ok() ? grpc::Status::OK
                        : grpc::Status(grpc::UNAUTHENTICATED, verdict.error().message);
    return true;
  }
  void Cancel(grpc_tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  const std::shared_ptr<Judge> judge_;
};

std::shared_ptr<grpc::ChannelCredentials> ForGrpc(const Credentials& credentials,
                                                  const std::shared_ptr<Judge>& judge) {
  const Credentials::Texts& texts = credentials.texts();
  std::vector<grpc_tls::IdentityKeyCertPair> own;
  if (!texts.certificate.empty()) own.push_back({texts.key, texts.certificate});
  grpc_tls::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(
      std::make_shared<grpc_tls::StaticDataCertificateProvider>(texts.ca, own));
  options.watch_root_certs();
  if (!own.empty()) options.watch_identity_key_cert_pairs();
  // The verifier does both, before any request is sent.
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(grpc_tls::ExternalCertificateVerifier::Create<Verifier>(judge));
  return grpc_tls::TlsCredentials(options);
}

std::shared_ptr<grpc::Channel> OpenChannel(
    const Address& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
  grpc::ChannelArguments arguments;
  // An operator's http_proxy is for the web, and does not lead into the cluster.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  return grpc::CreateCustomChannel("dns:///" + address.ToString(), credentials, arguments);
}

}  // namespace

struct CoordinatorChannel::Connection {
  Connection(const Address& address, std::shared_ptr<const Credentials> current)
      : credentials(std::move(current)),
        judge(std::make_shared<Judge>(credentials, address)),
        stub(OpenChannel(address, credentials ? ForGrpc(*credentials, judge)
                                              : grpc::InsecureChannelCredentials())) {}

  template <typename Request, typename Reply>
  Result<Reply> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                     const Request& request, Patience patience) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + patience.timeout);
    context.set_wait_for_ready(patience.awaits_connection);
    Reply reply;
    const grpc::Status status = (stub.*method)(&context, request, &reply);
    if (status.ok()) return reply;
    return ErrorOf(status, context);
  }

  const std::shared_ptr<const Credentials> credentials;
  const std::shared_ptr<Judge> judge;
  Stub stub;
};

CoordinatorChannel::CoordinatorChannel(CoordinatorAddress coordinator)
    : coordinator_(std::move(coordinator)), connections_(coordinator_.addresses.size()) {
  PrepareGrpc();
}

CoordinatorChannel::~CoordinatorChannel() = default;

// One that has lost its lease is only good enough if no other answers.
template <typename Method, typename Request>
auto CoordinatorChannel::CallActive(Method method, const Request& request,
                                    Patience patience) const {
  const size_t count = connections_.size();
  patience.timeout = std::max(patience.timeout / static_cast<int>(count),
                              std::min(patience.timeout, kLeastPatience));
  const size_t first = active_;
  auto best = Connect(first)->Call(method, request, patience);
  if (best.ok() && HasLapsed(*best)) {
    if (Clock::now() < next_search_.load()) return best;
    next_search_ = Clock::now() + kSearchInterval;
  }
  for (size_t step = 1; step < count && !IsLastWord(best); ++step) {
    const size_t place = (first + step) % count;
    auto other = Connect(place)->Call(method, request, patience);
    if (!IsLastWord(other) && (best.ok() || !other.ok())) continue;
    if (other.ok()) active_ = place;
    if (other.ok() || !best.ok()) best = std::move(other);
  }
  return best;
}

Result<wire::HeartbeatReply> CoordinatorChannel::Call(const wire::HeartbeatRequest& request,
                                                      Patience patience) const {
  const size_t before = active_;
  Result<wire::HeartbeatReply> reply = CallActive(&Stub::Heartbeat, request, patience);
  if (reply.ok() && active_ != before && reply->term() > request.term()) {
    // One that is cut off from Redis would never learn that it is deposed.
    wire::HeartbeatRequest farewell = request;
    farewell.set_term(reply->term());
    std::ignore = Connect(before)->Call(&Stub::Heartbeat, farewell, {kFarewellPatience});
  }
  return reply;
}

Result<wire::PlanRepairReply> CoordinatorChannel::Call(const wire::PlanRepairRequest& request,
                                                       Patience patience) const {
  return Connect(active_)->Call(&Stub::PlanRepair, request, patience);
}

Result<wire::StatusReply> CoordinatorChannel::Call(const wire::StatusRequest& request,
                                                   Patience patience) const {
  return CallActive(&Stub::GetStatus, request, patience);
}

Result<wire::HeldGroup> CoordinatorChannel::Call(const wire::ResolveGroupRequest& request,
                                                 Patience patience) const {
  FindActive(patience);
  return CallActive(&Stub::ResolveGroup, request, patience);
}

Result<wire::ControlList> CoordinatorChannel::Call(const wire::ChangeControlsRequest& request,
                                                   Patience patience) const {
  FindActive(patience);
  return CallActive(&Stub::ChangeControls, request, patience);
}

void CoordinatorChannel::FindActive(Patience patience) const {
  if (connections_.size() == 1) return;
  wire::StatusRequest request;
  request.set_protocol_version(kProtocolVersion);
  std::ignore = Call(request, patience);
}

bool CoordinatorChannel::StandsBy(Millis timeout) const {
  wire::StatusRequest request;
  request.set_protocol_version(kProtocolVersion);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout);
  wire::StatusReply reply;
  const grpc::Status status = Connect(0)->stub.GetStatus(&context, request, &reply);
  return IsStandbyRefusal(status, context);
}

std::optional<Error> CoordinatorChannel::FindTlsFault() const {
  const bool ours = coordinator_.tls != nullptr;
  for (size_t place = 0; place < connections_.size(); ++place) {
    const Address& address = coordinator_.addresses[place];
    if (const Status verdict = Connect(place)->judge->verdict(); !verdict.ok())
      return verdict.error();
    if (UsesTls(address, Clock::now() + kGreetingPatience).value_or(ours) == ours) continue;
    return MakeError(ErrorCode::kCertificateMissing, "the coordinator at {} {}", address.ToString(),
                     ours
                         ? "has no TLS; give it a certificate, or take away this side's"
                         : "requires TLS; give this side its CA, a certificate and that one's key");
  }
  return std::nullopt;
}

std::shared_ptr<CoordinatorChannel::Connection> CoordinatorChannel::Connect(size_t place) const {
  std::shared_ptr<const Credentials> current =
      coordinator_.tls ? coordinator_.tls->Current() : nullptr;
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Connection>& connection = connections_[place];
  if (!connection || connection->credentials != current) {
    connection = std::make_shared<Connection>(coordinator_.addresses[place], std::move(current));
  }
  return connection;
}

}  // namespace stripeline::rpc
