// Sizes and durations as people write them. Units match in any letter case, after optional spaces,
// and the number may have a fraction: "1.5 GiB".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace stripeline {

inline constexpr double kBytesPerMegabit = 125'000;

// A bare number is bytes. "MB" is 10^6; "MiB" and, as in Hadoop, "M" are 2^20.
// Empty unless the text gives a whole number of bytes below 2^64.
std::optional<uint64_t> ParseBytes(std::string_view text);

// Only "0" may lack a unit. Empty unless the text gives a whole number of milliseconds.
std::optional<Millis> ParseDuration(std::string_view text);

// Exact, in the largest unit that divides the value, so the parsers read them back.
std::string FormatBytes(uint64_t bytes);
std::string FormatDuration(Millis duration);

}  // namespace stripeline
