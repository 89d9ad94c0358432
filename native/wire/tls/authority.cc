#include "wire/tls/authority.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/random.h"
#include "base/text.h"
#include "wire/tls/x509.h"

namespace stripeline {
namespace {

using Certificate = x509::Owned<X509, X509_free>;
using Fields = std::vector<std::pair<int, std::string>>;  // By OpenSSL's NID.

constexpr long kBackdatingSeconds = 3600;
constexpr int kSerialBits = 127;
constexpr size_t kMaxCommonNameBytes = 64;

struct Signer {
  X509* certificate;
  EVP_PKEY* key;
};

bool IsIpAddress(const std::string& host) {
  in6_addr address{};
  return ::inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool SetSubject(X509* certificate, const Fields& subject) {
  return std::ranges::all_of(subject, [&](const auto& field) {
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field.first,
                                      MBSTRING_UTF8, AsBytes(field.second).data(),
                                      static_cast<int>(field.second.size()), -1, 0) == 1;
  });
}

bool SetTerm(X509* certificate, const X509* issuer, std::chrono::seconds lifetime) {
  const x509::Owned<BIGNUM, BN_free> serial(BN_new());
  const long start = std::min<long>(0, lifetime.count()) - kBackdatingSeconds;
  if (BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) != 1 ||
      BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) == nullptr ||
      X509_gmtime_adj(X509_getm_notBefore(certificate), start) == nullptr ||
      X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime.count()) == nullptr) {
    return false;
  }
  const ASN1_TIME* limit = X509_get0_notAfter(issuer);
  return ASN1_TIME_compare(X509_get0_notAfter(certificate), limit) <= 0 ||
         X509_set1_notAfter(certificate, limit) == 1;
}

bool SetExtensions(X509* certificate, X509* issuer, const Fields& extensions) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  return std::ranges::all_of(extensions, [&](const auto& field) {
    const x509::Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, field.first, field.second.c_str()));
    return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
  });
}

template <typename Write>
std::string Written(Write write) {
  const x509::Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  char* text = nullptr;
  const long length = write(memory.get()) == 1 ? BIO_get_mem_data(memory.get(), &text) : 0;
  return length > 0 ? std::string(text, length) : "";
}

// Without a signer, it signs itself.
Result<Issued> Make(std::optional<Signer> signer, const Fields& subject, Fields extensions,
                    std::chrono::seconds lifetime) {
  const x509::Key key(EVP_EC_gen("P-256"));
  const Certificate owned(X509_new());
  X509* certificate = owned.get();
  const Signer by = signer.value_or(Signer{certificate, key.get()});
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  if (signer) extensions.emplace_back(NID_authority_key_identifier, "keyid,issuer");
  if (key && owned && X509_set_version(certificate, X509_VERSION_3) == 1 &&
      X509_set_pubkey(certificate, key.get()) == 1 && SetSubject(certificate, subject) &&
      X509_set_issuer_name(certificate, X509_get_subject_name(by.certificate)) == 1 &&
      SetTerm(certificate, by.certificate, lifetime) &&
      SetExtensions(certificate, by.certificate, extensions) &&
      X509_sign(certificate, by.key, nullptr) > 0) {
    Issued issued{Written([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
                  Written([&](BIO* out) {
                    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr,
                                                    nullptr);
                  })};
    if (!issued.certificate.empty() && !issued.key.empty()) return issued;
  }
  return x509::LastError(ErrorCode::kInvalidArgument, "cannot make a certificate");
}

}  // namespace

Result<Issued> MakeAuthority(std::chrono::seconds lifetime) {
  // Two CAs of one name could not both be trusted while one replaces the other.
  return Make(std::nullopt, {{NID_commonName, fmt::format("Stripeline CA {:016x}", FreshRandom())}},
              {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
               {NID_key_usage, "critical,keyCertSign,cRLSign"}},
              lifetime);
}

Result<Issued> Issue(const Issued& authority, const Applicant& applicant) {
  SL_ASSIGN(const x509::Chain chain, x509::ParseChain(authority.certificate));
  SL_ASSIGN(const x509::Key key, x509::ParseKey(authority.key));
  // The CA's file may also hold an older or newer CA.
  X509* issuer = nullptr;
  for (int i = 0; i < sk_X509_num(chain.get()); ++i) {
    X509* each = sk_X509_value(chain.get(), i);
    if (EVP_PKEY_eq(X509_get0_pubkey(each), key.get()) == 1) issuer = each;
  }
  if (issuer == nullptr || X509_check_ca(issuer) == 0) {
    return Error{ErrorCode::kInvalidArgument, "its key belongs to no CA's certificate in it"};
  }
  if (X509_cmp_current_time(X509_get0_notAfter(issuer)) <= 0) {
    return Error{ErrorCode::kCertificateExpired, "it has expired; make a new one in a new folder"};
  }

  Fields subject;
  for (const Role role : applicant.roles) {
    subject.emplace_back(NID_organizationalUnitName, RoleUnit(role));
  }
  subject.emplace_back(NID_commonName, Clipped(applicant.name, kMaxCommonNameBytes));
  const bool serves = !applicant.hosts.empty();
  Fields extensions = {{NID_basic_constraints, "critical,CA:FALSE"},
                       {NID_key_usage, "critical,digitalSignature"},
                       {NID_ext_key_usage, serves ? "serverAuth,clientAuth" : "clientAuth"}};
  std::string names;
  for (const std::string& host : applicant.hosts) {
    names +=
        fmt::format("{}{}:{}", names.empty() ? "" : ",", IsIpAddress(host) ? "IP" : "DNS", host);
  }
  if (serves) extensions.emplace_back(NID_subject_alt_name, names);
  return Make(Signer{issuer, key.get()}, subject, std::move(extensions), applicant.lifetime);
}

}  // namespace stripeline
