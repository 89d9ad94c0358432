#include "base/text.h"

#include <charconv>

namespace stripeline {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

void AppendUtf8(uint32_t point, std::string& out) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  const int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xff80 >> following) | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
  }
}

Result<std::string> DecodeUtf16(std::string_view bytes, bool big_endian) {
  const Error damaged{ErrorCode::kInvalidArgument,
                      "it is neither UTF-8 nor UTF-16 text; save it as UTF-8"};
  if (bytes.size() % 2 != 0) return damaged;
  const auto unit_at = [&](size_t at) -> uint32_t {
    if (at >= bytes.size()) return 0;
    return static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t point = unit_at(at);
    if (point == 0 || (point & 0xfc00) == 0xdc00) return damaged;
    if ((point & 0xfc00) == 0xd800) {
      at += 2;
      const uint32_t low = unit_at(at);
      if ((low & 0xfc00) != 0xdc00) return damaged;
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
    }
    AppendUtf8(point, text);
  }
  return text;
}

Result<std::string> ToUtf8(std::string_view bytes) {
  if (bytes.size() < 2) return std::string(bytes);
  // Without a mark, the zero half of a first ASCII character gives the order.
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return DecodeUtf16(bytes, true);
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return DecodeUtf16(bytes, false);
  return std::string(bytes);
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::string_view Clipped(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::optional<uint64_t> ParseUnsigned(std::string_view text) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return value;
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const auto next = static_cast<uint8_t>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F are controls too.
      printable += fmt::format("\\xc2\\x{:02x}", next);
      ++i;
    } else if (byte < 0x20 || byte == 0x7f) {
      printable += fmt::format("\\x{:02x}", byte);
    } else {
      printable += text[i];
    }
  }
  return printable;
}

Result<std::string> DecodeTextFile(std::string_view bytes) {
  SL_ASSIGN(const std::string utf8, ToUtf8(bytes));
  std::string text;
  for (size_t i = utf8.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0; i < utf8.size(); ++i) {
    if (utf8[i] != '\r') {
      text += utf8[i];
    } else if (utf8[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

}  // namespace stripeline
