#include "base/units.h"

#include <algorithm>
#include <limits>
#include <span>

#include "base/bytes.h"
#include "base/text.h"

namespace stripeline {
namespace {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

constexpr uint64_t kTiB = 1024 * kGiB;
constexpr uint64_t kSecondMs = 1000;
constexpr uint64_t kMinuteMs = 60 * kSecondMs;
constexpr uint64_t kHourMs = 60 * kMinuteMs;
constexpr uint64_t kDayMs = 24 * kHourMs;

// Format takes the first unit that fits, so each list opens with its usual names, largest first.
constexpr Unit kByteUnits[] = {
    {"TiB", kTiB}, {"GiB", kGiB},     {"MiB", kMiB},         {"KiB", kKiB},
    {"B", 1},      {"", 1},           {"byte", 1},           {"bytes", 1},
    {"K", kKiB},   {"M", kMiB},       {"G", kGiB},           {"T", kTiB},
    {"Ki", kKiB},  {"Mi", kMiB},      {"Gi", kGiB},          {"Ti", kTiB},
    {"kB", 1'000}, {"MB", 1'000'000}, {"GB", 1'000'000'000}, {"TB", 1'000'000'000'000}};
constexpr Unit kTimeUnits[] = {
    {"d", kDayMs},       {"h", kHourMs},        {"min", kMinuteMs},     {"s", kSecondMs},
    {"ms", 1},           {"millisecond", 1},    {"milliseconds", 1},    {"sec", kSecondMs},
    {"secs", kSecondMs}, {"second", kSecondMs}, {"seconds", kSecondMs}, {"m", kMinuteMs},
    {"mins", kMinuteMs}, {"minute", kMinuteMs}, {"minutes", kMinuteMs}, {"hour", kHourMs},
    {"hours", kHourMs},  {"day", kDayMs},       {"days", kDayMs}};

// Integer arithmetic throughout: a double would round large sizes.
std::optional<uint64_t> Parse(std::string_view text, std::span<const Unit> units) {
  text = Trimmed(text);
  std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  const std::string name = LowerCase(Trimmed(text.substr(digits.size())));
  const auto unit = std::find_if(units.begin(), units.end(),
                                 [&](const Unit& each) { return LowerCase(each.name) == name; });
  size_t decimals = 0;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = digits.size() - point;
  }
  const std::optional<uint64_t> number = ParseUnsigned(digits);
  if (unit == units.end() || !number) return std::nullopt;
  // "1.000" may be one or a thousand, and bytes and milliseconds need no fraction.
  if (decimals >= 3 && unit->factor == 1) return std::nullopt;

  __uint128_t value = static_cast<__uint128_t>(*number) * unit->factor;
  for (; decimals > 0; --decimals, value /= 10) {
    if (value % 10 != 0) return std::nullopt;
  }
  if (value > std::numeric_limits<uint64_t>::max()) return std::nullopt;
  return static_cast<uint64_t>(value);
}

std::string Format(uint64_t value, std::span<const Unit> units) {
  if (value == 0) return "0";
  const auto unit = std::find_if(units.begin(), units.end(),
                                 [&](const Unit& each) { return value % each.factor == 0; });
  return fmt::format("{}{}", value / unit->factor, unit->name);
}

}  // namespace

std::optional<uint64_t> ParseBytes(std::string_view text) { return Parse(text, kByteUnits); }

std::optional<Millis> ParseDuration(std::string_view text) {
  if (Trimmed(text) == "0") return Millis(0);
  const std::optional<uint64_t> millis = Parse(text, kTimeUnits);
  if (!millis || *millis > static_cast<uint64_t>(Millis::max().count())) return std::nullopt;
  return Millis(*millis);
}

std::string FormatBytes(uint64_t bytes) { return Format(bytes, kByteUnits); }

std::string FormatDuration(Millis duration) { return Format(duration.count(), kTimeUnits); }

}  // namespace stripeline
