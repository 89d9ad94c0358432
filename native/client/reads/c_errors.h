// How the functions of stripeline.h fail. No exception leaves them.
#pragma once

#include "base/result.h"
#include "client/stripeline.h"

namespace stripeline::client {

// Keeps `message` for stripeline_last_error.
stripeline_status Fail(ErrorCode code, std::string_view message);

template <typename Work>
stripeline_status Guarded(Work work) noexcept {
  try {
    const Status status = work();
    return status.ok() ? STRIPELINE_OK : Fail(status.error().code, status.error().message);
  } catch (const std::exception& error) {
    return Fail(ErrorCode::kBusy, error.what());
  }
}

inline Error Invalid(std::string message) {
  return {ErrorCode::kInvalidArgument, std::move(message)};
}

}  // namespace stripeline::client
