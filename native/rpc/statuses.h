// Errors as gRPC's statuses.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include "base/result.h"

namespace stripeline::rpc {

// Also gives our own number for the error, in the trailer "stripeline-error".
grpc::Status StatusOf(const Error& error, grpc::ServerContext& context);
Error ErrorOf(const grpc::Status& status, const grpc::ClientContext& context);

// Only a standby gives kUnavailable itself. When gRPC does, there is no trailer.
bool IsStandbyRefusal(const grpc::Status& status, const grpc::ClientContext& context);

}  // namespace stripeline::rpc
