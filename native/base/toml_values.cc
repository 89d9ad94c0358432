#include "base/toml_values.h"

#include <toml++/toml.h>

#include <algorithm>

#include "base/text.h"

namespace stripeline {
namespace {

// toml++ recurses once for each part of a dotted key, with no limit of its own.
constexpr size_t kMaxLineBytes = 4096;

TomlValue Describe(std::string key, const toml::node& node) {
  using Kind = TomlValue::Kind;
  const auto value = [&](Kind kind, std::string text) {
    return TomlValue{std::move(key), node.source().begin.line, kind, std::move(text)};
  };
  if (const auto* text = node.as_string()) return value(Kind::kText, text->get());
  if (const auto* number = node.as_integer()) {
    return value(Kind::kInteger, std::to_string(number->get()));
  }
  if (const auto* number = node.as_floating_point()) {
    return value(Kind::kFraction, fmt::format("{}", number->get()));
  }
  if (const auto* flag = node.as_boolean()) {
    return value(Kind::kFlag, flag->get() ? "true" : "false");
  }
  return value(Kind::kOther, node.is_array() ? "a list" : "a date or time");
}

std::vector<TomlValue> Flatten(const toml::table& root) {
  std::vector<TomlValue> values;
  std::vector<std::pair<std::string, const toml::table*>> pending = {{"", &root}};
  while (!pending.empty()) {
    const auto [prefix, table] = std::move(pending.back());
    pending.pop_back();
    for (const auto& [name, node] : *table) {
      std::string key = prefix + std::string(name.str());
      if (const toml::table* inner = node.as_table()) {
        pending.emplace_back(key + ".", inner);
      } else {
        values.push_back(Describe(std::move(key), node));
      }
    }
  }
  std::stable_sort(values.begin(), values.end(),
                   [](const TomlValue& a, const TomlValue& b) { return a.line < b.line; });
  return values;
}

std::vector<std::string_view> LinesOf(std::string_view document) {
  std::vector<std::string_view> lines;
  for (size_t start = 0; start <= document.size();) {
    const size_t end = std::min(document.find('\n', start), document.size());
    lines.push_back(document.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

// What most likely went wrong on a line that toml++ refused.
std::string Remedy(std::string_view cause, std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (cause.find("utf-8") != std::string_view::npos) return "save the file as UTF-8";
  if (cause.find("redefine") != std::string_view::npos) return "keep one of the two";
  if (has("\u201c") || has("\u201d") || has("\u2018") || has("\u2019")) {
    return "replace the curly quotes with straight ones";
  }
  if (HasInvisibleSpace(line)) {
    return "the line has a non-breaking or invisible space, so type it again";
  }
  if (!has("=")) return "write each setting as key = value, and start a comment with #";
  const std::string key = Printable(Trimmed(line.substr(0, line.find('='))));
  if (has("\\")) return fmt::format("put the value of {} in single quotes to keep its \\", key);
  return fmt::format(
      "the value of {} must be true, false, a plain number, or text in quotes such as \"5s\"", key);
}

}  // namespace

bool HasInvisibleSpace(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  return has("\u00a0") || has("\u200b") || has("\ufeff");
}

Result<std::vector<TomlValue>> ParseTomlValues(std::string_view document) {
  const std::vector<std::string_view> lines = LinesOf(document);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].size() > kMaxLineBytes) {
      return MakeError(ErrorCode::kInvalidArgument, "line {}: longer than the limit of {} bytes",
                       i + 1, kMaxLineBytes);
    }
  }
  try {
    return Flatten(toml::parse(document));
  } catch (const toml::parse_error& error) {
    const size_t line = std::clamp<size_t>(error.source().begin.line, 1, lines.size());
    return MakeError(ErrorCode::kInvalidArgument, "line {}: not valid TOML ({}); {}", line,
                     Printable(error.description()), Remedy(error.description(), lines[line - 1]));
  }
}

}  // namespace stripeline
