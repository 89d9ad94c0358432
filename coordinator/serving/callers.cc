#include "coordinator/serving/callers.h"

#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>
#include <grpcpp/version_info.h>

#include "coordinator/limits.h"
#include "coordinator/serving/connection_gate.h"

namespace stripeline::coordinator {
namespace {

constexpr size_t kMaxKeptChainBytes = 8 * kKiB;

// gRPC's C++ classes would read the files by themselves, and take what Tls refuses.
class FollowingCredentials final : public grpc::ServerCredentials {
 public:
#if GRPC_CPP_VERSION_MINOR >= 64
  explicit FollowingCredentials(TlsPtr tls)
      : grpc::ServerCredentials(Make(this)), tls_(std::move(tls)) {}
#else
  explicit FollowingCredentials(TlsPtr tls) : tls_(std::move(tls)) {}
#endif

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*none*/) override {}

 private:
  static grpc_server_credentials* Make(FollowingCredentials* self) {
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_BUT_DONT_VERIFY, &Fetch, self));
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = Make(this);
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // Before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* user, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<FollowingCredentials*>(user);
    const std::shared_ptr<const Credentials> current = self.tls_->Current();
    const std::lock_guard lock(self.mutex_);
    if (std::exchange(self.given_, current) == current)
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const Credentials::Texts& texts = current->texts();
    const grpc_ssl_pem_key_cert_pair own{texts.key.c_str(), texts.certificate.c_str()};
    *config = grpc_ssl_server_certificate_config_create(texts.ca.c_str(), &own, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const TlsPtr tls_;
  std::mutex mutex_;
  std::shared_ptr<const Credentials> given_;
};

// gRPC writes "ipv4:1.2.3.4:5" or "ipv6:%5B::1%5D:5".
Address AddressOf(const grpc::ServerContext& context) {
  std::string text = context.peer();
  text.erase(0, text.find(':') + 1);
  for (const auto& [code, bracket] : {std::pair{"%5B", "["}, {"%5D", "]"}}) {
    if (const size_t at = text.find(code); at != std::string::npos) text.replace(at, 3, bracket);
  }
  return ConnectionGate::PeerNamed(text);
}

std::string Property(const grpc::ServerContext& context, const char* name) {
  const std::shared_ptr<const grpc::AuthContext> known = context.auth_context();
  const std::vector<grpc::string_ref> values =
      known ? known->FindPropertyValues(name) : std::vector<grpc::string_ref>();
  return values.empty() ? "" : std::string(values[0].begin(), values[0].end());
}

}  // namespace

std::shared_ptr<grpc::ServerCredentials> Callers::ServerCredentials() const {
  return tls_ ? std::make_shared<FollowingCredentials>(tls_) : grpc::InsecureServerCredentials();
}

Caller Callers::Identify(const grpc::ServerContext& context) {
  const Address address = AddressOf(context);
  if (!tls_) return {address};
  const std::string own = Property(context, GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (own.empty()) {
    return {address, std::nullopt,
            Error{ErrorCode::kCertificateMissing,
                  "the coordinator requires a certificate; give one with its key"}};
  }
  const Result<Principal> principal =
      Judge(own + Property(context, GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME));
  return principal.ok() ? Caller{address, *principal}
                        : Caller{address, std::nullopt, principal.error()};
}

Result<Principal> Callers::Judge(const std::string& chain_pem) {
  const std::shared_ptr<const Credentials> current = tls_->Current();
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(judged_by_, current) != current || trusted_.size() >= kMaxKnownConnections)
      trusted_.clear();
    if (const auto known = trusted_.find(chain_pem); known != trusted_.end()) return known->second;
  }
  SL_ASSIGN(Principal principal,
            current->Verify(chain_pem, Credentials::Side::kClient, "the caller's certificate"));
  const std::lock_guard lock(mutex_);
  const bool worth_keeping = !principal.roles.empty() && chain_pem.size() <= kMaxKeptChainBytes;
  if (judged_by_ == current && worth_keeping) trusted_.emplace(chain_pem, principal);
  return principal;
}

}  // namespace stripeline::coordinator
