// OpenSSL's certificates and keys. Only this folder includes it.
#pragma once

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>

#include "wire/tls/principal.h"

namespace stripeline::x509 {

template <auto Free>
struct Deleter {
  template <typename T>
  void operator()(T* owned) const {
    Free(owned);
  }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<Free>>;

using Stack = STACK_OF(X509);
void FreeChain(Stack* chain);
using Chain = Owned<Stack, FreeChain>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

// The text of a PEM file, however an editor saved it.
Result<std::string> ReadPem(const std::string& path);
// At least one. Other blocks, and text between blocks, are passed over.
Result<Chain> ParseChain(std::string_view pem);
Result<Key> ParseKey(std::string_view pem);

// `chain` starts with the holder's own certificate.
Principal PrincipalOf(const Stack* chain);

// For an X509_V_ERR_ number. `whose` starts the message, as in "its certificate".
Error Distrust(long verdict, std::string_view whose);

// Reads "what: <OpenSSL's reason>", and empties this thread's queue of those.
Error LastError(ErrorCode code, std::string_view what);

}  // namespace stripeline::x509
