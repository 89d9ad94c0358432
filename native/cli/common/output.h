// How every command reports: its result, its troubles and its exit status.
#pragma once

#include <string_view>

namespace stripeline::cli {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Returns `exit_status`, unless this or any earlier write to standard output has failed.
[[nodiscard]] int Print(std::string_view output, int exit_status);

// Prints `message` on standard error and, with `json`, as an object on standard output.
// Returns `exit_status`.
int Fail(int exit_status, std::string_view message, bool json);

// Tells the user of trouble that the command works around.
void Warn(std::string_view message);

}  // namespace stripeline::cli
