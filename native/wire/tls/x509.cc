#include "wire/tls/x509.h"

#include <openssl/err.h>

#include <limits>

#include "base/contains.h"
#include "base/file.h"
#include "base/text.h"

namespace stripeline::x509 {
namespace {

constexpr uint64_t kMaxPemBytes = kMiB;
constexpr size_t kMaxCommonNameBytes = 255;

Owned<BIO, BIO_free> Reading(std::string_view text) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// Without this, OpenSSL would ask on the terminal.
int NoPassword(char* /*out*/, int /*size*/, int /*writing*/, void* /*user*/) { return -1; }

std::string TextOf(const ASN1_STRING* string) {
  unsigned char* bytes = nullptr;
  const int length = ASN1_STRING_to_UTF8(&bytes, string);
  std::string text = length < 0 ? "" : std::string(reinterpret_cast<char*>(bytes), length);
  OPENSSL_free(bytes);
  return text;
}

std::vector<std::string> SubjectFields(const X509* certificate, int field) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  std::vector<std::string> values;
  for (int at = X509_NAME_get_index_by_NID(subject, field, -1); at >= 0;
       at = X509_NAME_get_index_by_NID(subject, field, at)) {
    values.push_back(TextOf(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at))));
  }
  return values;
}

std::vector<std::string> Uris(const X509* certificate) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> uris;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type == GEN_URI) uris.push_back(TextOf(name->d.uniformResourceIdentifier));
  }
  return uris;
}

int64_t ExpiryOf(const X509* certificate) {
  tm parts{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &parts) != 1) return 0;
  return int64_t{1000} * ::timegm(&parts);
}

}  // namespace

void FreeChain(Stack* chain) { sk_X509_pop_free(chain, X509_free); }

Result<std::string> ReadPem(const std::string& path) {
  SL_ASSIGN(const std::string bytes, ReadWholeFile(path, kMaxPemBytes));
  if (bytes.empty())
    return MakeError(ErrorCode::kInvalidArgument, "{} is empty; copy it again", path);
  Result<std::string> text = DecodeTextFile(bytes);
  if (text.ok() && text->find("-----BEGIN ") != std::string::npos) return text;
  return MakeError(ErrorCode::kInvalidArgument,
                   "{} is not in PEM form; convert a DER, PKCS#12 or JKS file with openssl or "
                   "keytool",
                   path);
}

Result<Chain> ParseChain(std::string_view pem) {
  const auto source = Reading(pem);
  Chain chain(sk_X509_new_null());
  ERR_clear_error();
  while (X509* certificate = PEM_read_bio_X509(source.get(), nullptr, NoPassword, nullptr)) {
    if (sk_X509_push(chain.get(), certificate) == 0) X509_free(certificate);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return LastError(ErrorCode::kInvalidArgument, "a certificate in it is damaged");
  }
  ERR_clear_error();
  if (sk_X509_num(chain.get()) > 0) return chain;
  return Error{ErrorCode::kInvalidArgument, "it holds no certificate"};
}

Result<Key> ParseKey(std::string_view pem) {
  Key key(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, NoPassword, nullptr));
  ERR_clear_error();
  if (key) return key;
  return Error{ErrorCode::kInvalidArgument,
               pem.find("ENCRYPTED") == std::string_view::npos
                   ? "it holds no private key"
                   : "its key has a password; write a copy without one with openssl pkey"};
}

Principal PrincipalOf(const Stack* chain) {
  const X509* own = sk_X509_value(chain, 0);
  const std::vector<std::string> names = SubjectFields(own, NID_commonName);
  Principal principal{names.empty() ? "(no name)"
                                    : Printable(Clipped(names.back(), kMaxCommonNameBytes))};
  std::vector<std::string> units = SubjectFields(own, NID_organizationalUnitName);
  for (std::string& unit : units) unit = LowerCase(unit);
  const std::vector<std::string> uris = Uris(own);
  for (const Role role : kRoles) {
    if (Contains(units, RoleUnit(role)) || Contains(uris, RoleUri(role))) {
      principal.roles.push_back(role);
    }
  }
  principal.expiry_unix_ms = std::numeric_limits<int64_t>::max();
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    principal.expiry_unix_ms =
        std::min(principal.expiry_unix_ms, ExpiryOf(sk_X509_value(chain, i)));
  }
  return principal;
}

Error Distrust(long verdict, std::string_view whose) {
  switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return MakeError(ErrorCode::kCertificateExpired,
                       "{} has expired; renew it with stripeline certs", whose);
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return MakeError(ErrorCode::kCertificateExpired, "{} is not valid yet; check the clocks",
                       whose);
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return MakeError(ErrorCode::kCertificateUnknown,
                       "{} does not name the host that was dialled; issue one that does", whose);
    case X509_V_ERR_INVALID_PURPOSE:
      return MakeError(ErrorCode::kCertificateUnknown,
                       "{} is not for this use; a daemon's needs serverAuth and clientAuth, and a "
                       "person's clientAuth",
                       whose);
    default:
      return MakeError(ErrorCode::kCertificateUnknown,
                       "{} is not from a trusted CA ({}); give both sides the same CA", whose,
                       X509_verify_cert_error_string(verdict));
  }
}

Error LastError(ErrorCode code, std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return MakeError(code, "{}: {}", what, reason == nullptr ? "OpenSSL gives no reason" : reason);
}

}  // namespace stripeline::x509
