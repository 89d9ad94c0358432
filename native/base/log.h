// One line per event on standard error. Safe on any thread.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace stripeline {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

void SetLogLevel(LogLevel level);

// Control characters in `text` are escaped, so that a peer's words cannot forge a line.
void LogLine(LogLevel level, std::string_view text);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  LogLine(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace stripeline
