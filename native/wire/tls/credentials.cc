#include "wire/tls/credentials.h"

#include <openssl/err.h>

#include "base/bytes.h"
#include "wire/tls/x509.h"

namespace stripeline {
namespace {

constexpr size_t kReadAheadBytes = 68 * kKiB;
constexpr int kMaxChainBytes = 32 * kKiB;
constexpr int kSecurityLevel = 2;  // No RSA key under 2048 bits, and no SHA-1.

// Threads may still be at work when the process exits.
#ifdef STRIPELINE_OWN_OPENSSL
constexpr uint64_t kStartOptions = OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_CONFIG;
#else
constexpr uint64_t kStartOptions = OPENSSL_INIT_NO_ATEXIT;
#endif

SSL_CTX* NewContext() {
  OPENSSL_init_ssl(kStartOptions, nullptr);
  SSL_CTX* context = SSL_CTX_new(TLS_method());
  if (context == nullptr) return nullptr;
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_security_level(context, kSecurityLevel);
  // The first is the fastest where the processor has AES.
  SSL_CTX_set_ciphersuites(
      context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  // A ticket would outlive its certificate, and make a pooled connection look busy.
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, kReadAheadBytes);
  SSL_CTX_set_max_cert_list(context, kMaxChainBytes);
  return context;
}

Status Naming(const std::string& path, const Status& status) {
  if (status.ok()) return {};
  return status.error().Within(path);
}

}  // namespace

Result<Credentials::Texts> Credentials::Read(const TlsFiles& files) {
  if (files.ca.empty() || files.certificate.empty() != files.key.empty()) {
    return Error{ErrorCode::kInvalidArgument,
                 "TLS needs a CA's file, and a certificate's file needs its key's"};
  }
  Texts texts;
  SL_ASSIGN(texts.ca, x509::ReadPem(files.ca));
  if (files.certificate.empty()) return texts;
  SL_ASSIGN(texts.certificate, x509::ReadPem(files.certificate));
  SL_ASSIGN(texts.key, x509::ReadPem(files.key));
  return texts;
}

Credentials::Credentials(Texts texts)
    : texts_(std::move(texts)), context_(NewContext(), &SSL_CTX_free) {}

Result<std::shared_ptr<const Credentials>> Credentials::Parse(const TlsFiles& files, Texts texts) {
  const std::shared_ptr<Credentials> credentials(new Credentials(std::move(texts)));
  if (!credentials->context_) return x509::LastError(ErrorCode::kBusy, "cannot start OpenSSL");
  SL_TRY(Naming(files.ca, credentials->TrustCa()));
  if (!files.certificate.empty()) {
    SL_TRY(Naming(files.certificate, credentials->UseCertificate()));
    SL_TRY(Naming(files.key, credentials->UseKey()));
  }
  return std::shared_ptr<const Credentials>(credentials);
}

Status Credentials::TrustCa() {
  SL_ASSIGN(const x509::Chain authorities, x509::ParseChain(texts_.ca));
  X509_STORE* store = SSL_CTX_get_cert_store(context());
  // A site may trust one intermediate CA, and not all else under its root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (int i = 0; i < sk_X509_num(authorities.get()); ++i) {
    X509_STORE_add_cert(store, sk_X509_value(authorities.get(), i));
  }
  return {};
}

Status Credentials::UseCertificate() {
  SL_ASSIGN(const x509::Chain chain, x509::ParseChain(texts_.certificate));
  own_ = x509::PrincipalOf(chain.get());
  const x509::Owned<X509, X509_free> first(sk_X509_shift(chain.get()));
  if (SSL_CTX_use_certificate(context(), first.get()) == 1 &&
      SSL_CTX_set1_chain(context(), chain.get()) == 1) {
    return {};
  }
  return x509::LastError(ErrorCode::kInvalidArgument, "its certificate cannot be used");
}

Status Credentials::UseKey() {
  SL_ASSIGN(const x509::Key key, x509::ParseKey(texts_.key));
  const bool fits = X509_check_private_key(SSL_CTX_get0_certificate(context()), key.get()) == 1 &&
                    SSL_CTX_use_PrivateKey(context(), key.get()) == 1;
  ERR_clear_error();
  if (fits) return {};
  return Error{ErrorCode::kInvalidArgument,
               "it is not the key of the first certificate in the certificate's file"};
}

Result<Principal> Credentials::Verify(std::string_view chain_pem, Side side, std::string_view whose,
                                      const std::string& host) const {
  const Result<x509::Chain> chain = x509::ParseChain(chain_pem);
  if (!chain.ok()) return MakeError(ErrorCode::kCertificateUnknown, "{} cannot be read", whose);
  return Verify(chain->get(), side, whose, host);
}

Result<Principal> Credentials::Verify(x509::Stack* chain, Side side, std::string_view whose,
                                      const std::string& host) const {
  const x509::Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  if (!check || X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(context()),
                                    sk_X509_value(chain, 0), chain) != 1) {
    return x509::LastError(ErrorCode::kBusy, "cannot check a certificate");
  }
  X509_STORE_CTX_set_default(check.get(), side == Side::kServer ? "ssl_server" : "ssl_client");
  X509_VERIFY_PARAM* rules = X509_STORE_CTX_get0_param(check.get());
  X509_VERIFY_PARAM_set_auth_level(rules, kSecurityLevel);
  const bool named = host.empty() || X509_VERIFY_PARAM_set1_ip_asc(rules, host.c_str()) == 1 ||
                     X509_VERIFY_PARAM_set1_host(rules, host.data(), host.size()) == 1;
  const bool trusted = named && X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (trusted) return x509::PrincipalOf(X509_STORE_CTX_get0_chain(check.get()));
  return x509::Distrust(
      named ? X509_STORE_CTX_get_error(check.get()) : X509_V_ERR_HOSTNAME_MISMATCH, whose);
}

}  // namespace stripeline
