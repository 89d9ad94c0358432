#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.h"

namespace stripeline {

// With STRIPELINE_CRASH_AFTER=STEP:N, a test has the process die right after the Nth such step.
class CrashPoint {
 public:
  // `steps` are the names that there are, and outlive this object.
  static Result<CrashPoint> FromEnvironment(std::span<const std::string_view> steps);

  // For one thread at a time, if it is armed.
  void After(std::string_view step);

 private:
  std::string_view step_;
  uint64_t left_ = 0;
};

}  // namespace stripeline
