#pragma once

#include <memory>
#include <optional>
#include <string>

#include "wire/tls/principal.h"

struct ssl_ctx_st;
struct stack_st_X509;

namespace stripeline {

// Paths of PEM files. One who shows no certificate has only `ca`.
struct TlsFiles {
  std::string ca;
  std::string certificate;  // With any intermediate CAs after it.
  std::string key;

  bool operator==(const TlsFiles&) const = default;
};

// What TlsFiles held at one time. It never changes, and is safe on any thread.
class Credentials {
 public:
  enum class Side { kClient, kServer };
  struct Texts : TlsFiles {};

  // Errors name the file.
  static Result<Texts> Read(const TlsFiles& files);
  static Result<std::shared_ptr<const Credentials>> Parse(const TlsFiles& files, Texts texts);

  const Texts& texts() const { return texts_; }
  const std::optional<Principal>& own() const { return own_; }
  ssl_ctx_st* context() const { return context_.get(); }

  // Judges a certificate and the intermediates after it, as shown by `side`. `host`, unless empty,
  // must be among its names. `whose` starts an error's message.
  Result<Principal> Verify(std::string_view chain_pem, Side side, std::string_view whose,
                           const std::string& host = "") const;
  Result<Principal> Verify(stack_st_X509* chain, Side side, std::string_view whose,
                           const std::string& host = "") const;

 private:
  explicit Credentials(Texts texts);
  Status TrustCa();
  Status UseCertificate();
  Status UseKey();

  const Texts texts_;
  const std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
  std::optional<Principal> own_;
};

}  // namespace stripeline
