#include "rpc/statuses.h"

#include "base/text.h"

namespace stripeline::rpc {
namespace {

constexpr const char* kErrorTrailer = "stripeline-error";

grpc::StatusCode ToGrpc(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
      return grpc::INVALID_ARGUMENT;
    case ErrorCode::kNotFound:
      return grpc::NOT_FOUND;
    case ErrorCode::kAlreadyExists:
      return grpc::ALREADY_EXISTS;
    case ErrorCode::kUnavailable:
    case ErrorCode::kSwitchedOff:
      return grpc::UNAVAILABLE;
    case ErrorCode::kTimedOut:
      return grpc::DEADLINE_EXCEEDED;
    case ErrorCode::kBusy:
      return grpc::RESOURCE_EXHAUSTED;
    case ErrorCode::kCancelled:
      return grpc::CANCELLED;
    case ErrorCode::kProtocol:
      return grpc::FAILED_PRECONDITION;
    case ErrorCode::kCorrupt:
    case ErrorCode::kUnrecoverable:
    case ErrorCode::kDisputed:
      return grpc::DATA_LOSS;
    case ErrorCode::kOutOfRange:
      return grpc::OUT_OF_RANGE;
    case ErrorCode::kTokenMissing:
    case ErrorCode::kTokenExpired:
    case ErrorCode::kTokenForged:
    case ErrorCode::kCertificateMissing:
    case ErrorCode::kCertificateUnknown:
    case ErrorCode::kCertificateExpired:
      return grpc::UNAUTHENTICATED;
    case ErrorCode::kTokenMismatched:
    case ErrorCode::kWrongRole:
      return grpc::PERMISSION_DENIED;
    case ErrorCode::kDisk:
      break;
  }
  return grpc::INTERNAL;
}

}  // namespace

grpc::Status StatusOf(const Error& error, grpc::ServerContext& context) {
  context.AddTrailingMetadata(kErrorTrailer, std::to_string(static_cast<int>(error.code)));
  return {ToGrpc(error.code), error.message};
}

Error ErrorOf(const grpc::Status& status, const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto ours = trailers.find(kErrorTrailer); ours != trailers.end()) {
    const uint64_t number = ParseUnsigned({ours->second.data(), ours->second.size()}).value_or(0);
    const bool known = number >= 1 && number <= static_cast<uint64_t>(kLastErrorCode);
    return {known ? static_cast<ErrorCode>(number) : ErrorCode::kProtocol, status.error_message()};
  }
  if (status.error_code() == grpc::DEADLINE_EXCEEDED)
    return {ErrorCode::kTimedOut, status.error_message()};
  if (status.error_code() == grpc::UNAVAILABLE)
    return {ErrorCode::kUnavailable, status.error_message()};
  return MakeError(ErrorCode::kProtocol, "the server refused with gRPC status {}: {}",
                   static_cast<int>(status.error_code()), status.error_message());
}

bool IsStandbyRefusal(const grpc::Status& status, const grpc::ClientContext& context) {
  return context.GetServerTrailingMetadata().contains(kErrorTrailer) &&
         ErrorOf(status, context).code == ErrorCode::kUnavailable;
}

}  // namespace stripeline::rpc
