#include "base/crash_point.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/log.h"
#include "base/text.h"

namespace stripeline {

Result<CrashPoint> CrashPoint::FromEnvironment(std::span<const std::string_view> steps) {
  CrashPoint point;
  const char* given = std::getenv("STRIPELINE_CRASH_AFTER");  // NOLINT(concurrency-mt-unsafe)
  if (given == nullptr) return point;
  const std::string_view text = given;
  const auto step = std::ranges::find(steps, text.substr(0, text.find(':')));
  const std::optional<uint64_t> count = ParseUnsigned(text.substr(text.find(':') + 1));
  if (step == steps.end() || !count) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "STRIPELINE_CRASH_AFTER has '{}'; write STEP:N, with one of {}", text,
                     fmt::join(steps, ", "));
  }
  point.step_ = *step;
  point.left_ = *count;
  return point;
}

void CrashPoint::After(std::string_view step) {
  if (step != step_ || --left_ != 0) return;
  Log(LogLevel::kWarning, "fault fired: crash after {}", step);
  std::raise(SIGKILL);
}

}  // namespace stripeline
