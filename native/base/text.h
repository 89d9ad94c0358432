// Text that people wrote, or that peers sent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace stripeline {

// Both touch only ASCII, whatever the locale.
std::string LowerCase(std::string_view text);
std::string_view Trimmed(std::string_view text);

// At most `max_bytes` of `text`, never cut inside a UTF-8 character.
std::string_view Clipped(std::string_view text, size_t max_bytes);

// Decimal digits and nothing else, up to 2^64 - 1.
std::optional<uint64_t> ParseUnsigned(std::string_view text);

// `text` with the bytes of control characters spelled as "\x1b", so that it cannot steer a
// terminal.
std::string Printable(std::string_view text);

// A file's bytes as UTF-8 with "\n" line ends and no byte order mark. It reads UTF-16 of either
// order, marked or not. Other encodings pass through, for the parser to refuse.
Result<std::string> DecodeTextFile(std::string_view bytes);

}  // namespace stripeline
