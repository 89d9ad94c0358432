// How the two ends of a call find out that only one of them has TLS, which gRPC does not tell.
#pragma once

#include <optional>

#include "wire/socket.h"

namespace stripeline::rpc {

// Answers with a TLS alert, without waiting. The caller then hangs up.
void RefusePlaintext(const Socket& socket);

// Greets `server` in plaintext. Nothing if it does not answer as a coordinator would.
std::optional<bool> UsesTls(const Address& server, TimePoint deadline);

}  // namespace stripeline::rpc
