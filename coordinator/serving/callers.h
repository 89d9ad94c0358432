#pragma once

#include <map>
#include <mutex>

#include "base/address.h"
#include "wire/tls/tls.h"

namespace grpc {
class ServerContext;
class ServerCredentials;
}  // namespace grpc

namespace stripeline::coordinator {

struct Caller {
  Address address;
  std::optional<Principal> principal;  // Nothing without TLS, or with a `refusal`.
  Status refusal;

  Status MayActAs(Role role) const { return principal ? principal->MayActAs(role) : refusal; }
};

// Tells who made a call. Safe on any thread.
//
// The handshake proves that callers have the key of the certificate that they show. Whether that
// is trusted is judged here for each call, since gRPC could neither tell them why not, nor notice
// an expiry or a change of CA on an open connection.
class Callers {
 public:
  explicit Callers(TlsPtr tls) : tls_(std::move(tls)) {}

  // The server's side of that handshake. It follows the TLS files.
  std::shared_ptr<grpc::ServerCredentials> ServerCredentials() const;

  Caller Identify(const grpc::ServerContext& context);

 private:
  Result<Principal> Judge(const std::string& chain_pem);

  const TlsPtr tls_;
  std::mutex mutex_;
  std::shared_ptr<const Credentials> judged_by_;
  std::map<std::string, Principal> trusted_;  // By chain. Parsing one costs more than a heartbeat.
};

}  // namespace stripeline::coordinator
