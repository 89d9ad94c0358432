#include "wire/tls/daemon_tls.h"

#include "base/log.h"

namespace stripeline {
namespace {

Status CheckIsHelper(const Credentials& credentials) {
  for (const auto side : {Credentials::Side::kServer, Credentials::Side::kClient}) {
    SL_ASSIGN(const Principal own,
              credentials.Verify(credentials.texts().certificate, side, "the certificate"));
    SL_TRY(own.MayActAs(Role::kHelper));
  }
  return {};
}

void LogChange(const Status& taken) {
  if (taken.ok()) {
    Log(LogLevel::kInfo, "the TLS files have changed, and are now in use");
  } else {
    Log(LogLevel::kWarning, "keeping the earlier TLS files: {}", taken.error().message);
  }
}

}  // namespace

TlsPtr ReadDaemonTls(SettingsFile& file) {
  TlsFiles files{file.Path("tls_ca", ""), file.Path("tls_certificate", ""),
                 file.Path("tls_key", "")};
  if (files == TlsFiles()) return nullptr;
  for (const auto& [key, path] : {std::pair{"tls_ca", files.ca},
                                  {"tls_certificate", files.certificate},
                                  {"tls_key", files.key}}) {
    if (!path.empty()) continue;
    file.Reject(key, "a PEM file, since TLS needs all of tls_ca, tls_certificate and tls_key");
    return nullptr;
  }
  const Result<TlsPtr> tls = Tls::Load(std::move(files), {CheckIsHelper, LogChange});
  if (tls.ok()) return *tls;
  file.Reject("tls_certificate", "a helper's certificate from tls_ca, with its key in tls_key: " +
                                     tls.error().message);
  return nullptr;
}

int64_t CertificateExpiry(const TlsPtr& tls) {
  return tls ? tls->Current()->own().value_or(Principal()).expiry_unix_ms : 0;
}

void AuditAs(const std::optional<Principal>& caller, AuditEvent event) {
  if (caller) {
    event.who = caller->name;
    event.role = caller->RoleNames();
  }
  event.refused = !event.outcome.ok() && IsCertificateRefusal(event.outcome.error().code);
  Audit(event);
}

}  // namespace stripeline
