// TLS as the helper and the coordinator set it up.
#pragma once

#include "base/audit.h"
#include "base/settings.h"
#include "wire/tls/tls.h"

namespace stripeline {

// Loads tls_ca, tls_certificate and tls_key, which must give a helper's certificate. Null if none
// is set, and after a mistake, which `file` then has. Later changes to the files are logged.
TlsPtr ReadDaemonTls(SettingsFile& file);

// When the certificate in use expires, in Unix milliseconds. 0 without TLS.
int64_t CertificateExpiry(const TlsPtr& tls);

// Audits `event` as the doing of `caller`, who is unknown without TLS or a good certificate.
void AuditAs(const std::optional<Principal>& caller, AuditEvent event);

constexpr bool IsCertificateRefusal(ErrorCode code) {
  return code >= ErrorCode::kCertificateMissing && code <= ErrorCode::kWrongRole;
}

}  // namespace stripeline
