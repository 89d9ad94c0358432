// Flattens a TOML document, behind a face that keeps toml++ out of other files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace stripeline {

struct TomlValue {
  enum class Kind { kText, kInteger, kFraction, kFlag, kOther };

  std::string key;  // Dotted, and spelled as in the file.
  uint32_t line = 0;
  Kind kind = Kind::kOther;
  // A string's content, a number in decimal, "true" or "false". For kOther, what it is: "a list".
  std::string text;
};

// Every value, in the order of their lines. An error reads "line N: cause; remedy".
Result<std::vector<TomlValue>> ParseTomlValues(std::string_view document);

// Whether it has a non-breaking or zero-width space, as text that was copied from a page may.
bool HasInvisibleSpace(std::string_view text);

}  // namespace stripeline
