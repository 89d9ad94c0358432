#include "base/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/toml_values.h"
#include "base/units.h"

namespace stripeline {
namespace {

using Kind = TomlValue::Kind;

constexpr uint64_t kMaxFileBytes = 1 * kMiB;
constexpr size_t kMaxQuotedBytes = 200;
constexpr std::string_view kEndpointForm = R"("host:port" (IPv6 as "[::1]:port"), or "" for none)";

std::string Canonical(std::string_view word) {
  std::string canonical = LowerCase(Trimmed(word));
  std::replace(canonical.begin(), canonical.end(), '-', '_');
  return canonical;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string_view LastPart(std::string_view key) { return key.substr(key.rfind('.') + 1); }

std::string Suggestion(std::string_view key, const std::set<std::string>& known) {
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, key.size() / 3) + 1;
  for (const std::string& candidate : known) {
    // The right key under the wrong [table] is as near as a typo.
    const size_t distance = LastPart(key) == LastPart(candidate) ? 1 : EditDistance(key, candidate);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean {}?", *nearest);
  return fmt::format("the settings are {}", fmt::join(known, ", "));
}

std::optional<bool> ParseFlag(std::string_view text) {
  const std::string word = Canonical(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::optional<double> ParseNumber(std::string_view text) {
  text = Trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <typename T>
std::optional<T> IfWithin(std::optional<T> value, T min, T max) {
  return value && *value >= min && *value <= max ? value : std::nullopt;
}

std::optional<Address> ParseEndpoint(std::string_view text) {
  const Result<Address> address = Address::Parse(text);
  return address.ok() ? std::optional(*address) : std::nullopt;
}

}  // namespace

struct SettingsFile::State {
  std::string path;
  std::map<std::string, TomlValue> values;  // By canonical key.
  std::set<std::string> asked;
  Status first_mistake;

  const TomlValue* Find(std::string_view key) {
    const auto found = values.find(*asked.insert(Canonical(key)).first);
    return found == values.end() ? nullptr : &found->second;
  }

  Error ErrorAt(const TomlValue* value, std::string_view what) const {
    std::string place = path.empty() ? "with no settings file" : path;
    if (value != nullptr) place += fmt::format(", line {}", value->line);
    return MakeError(ErrorCode::kInvalidArgument, "{}: {}", place, Printable(what));
  }

  void Reject(std::string_view key, std::string_view allowed) {
    const TomlValue* value = Find(key);
    if (!first_mistake.ok()) return;
    first_mistake = ErrorAt(value, fmt::format("{} must be {}", key, allowed));
  }

  // `parse` maps a TomlValue to an optional T, which is empty for a value that is not `allowed`.
  template <typename T, typename Parser>
  T Get(std::string_view key, T fallback, std::string_view allowed, const Parser& parse) {
    const TomlValue* value = Find(key);
    if (value == nullptr) return fallback;
    if (HasInvisibleSpace(value->text)) {
      Reject(key, "typed again, since it has a non-breaking or invisible space");
      return fallback;
    }
    if (value->kind != Kind::kOther) {
      if (std::optional<T> parsed = parse(*value)) return *std::move(parsed);
    }
    const std::string_view quote = value->kind == Kind::kText ? "\"" : "";
    Reject(key, fmt::format("{}, not {}{}{}", allowed, quote,
                            value->text.substr(0, kMaxQuotedBytes), quote));
    return fallback;
  }

  std::optional<Address> GetEndpoint(std::string_view key, std::string_view fallback,
                                     uint16_t min_port) {
    using Maybe = std::optional<Address>;
    return Get(key, ParseEndpoint(fallback), kEndpointForm,
               [&](const TomlValue& value) -> std::optional<Maybe> {
                 const Maybe address = ParseEndpoint(value.text);
                 if (Trimmed(value.text).empty() || (address && address->port >= min_port)) {
                   return std::optional<Maybe>(std::in_place, address);
                 }
                 return std::nullopt;
               });
  }
};

SettingsFile::SettingsFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
SettingsFile::SettingsFile(SettingsFile&&) noexcept = default;
SettingsFile& SettingsFile::operator=(SettingsFile&&) noexcept = default;
SettingsFile::~SettingsFile() = default;

Result<SettingsFile> SettingsFile::Load(const std::string& path) {
  auto state = std::make_unique<State>();
  state->path = path;
  if (path.empty()) return SettingsFile(std::move(state));

  SL_ASSIGN(const std::string bytes, ReadWholeFile(path, kMaxFileBytes));
  const Result<std::string> text = DecodeTextFile(bytes);
  if (!text.ok()) return text.error().Within(path);
  const Result<std::vector<TomlValue>> values = ParseTomlValues(*text);
  if (!values.ok()) return MakeError(values.error().code, "{}, {}", path, values.error().message);
  for (const TomlValue& value : *values) {
    const auto [earlier, added] = state->values.emplace(Canonical(value.key), value);
    if (added) continue;
    return state->ErrorAt(&value,
                          fmt::format("{} repeats {} of line {}; keep one of the two", value.key,
                                      earlier->second.key, earlier->second.line));
  }
  return SettingsFile(std::move(state));
}

bool SettingsFile::Flag(std::string_view key, bool fallback) {
  return state_->Get(key, fallback, "true or false",
                     [](const TomlValue& value) { return ParseFlag(value.text); });
}

uint64_t SettingsFile::Count(std::string_view key, uint64_t fallback, uint64_t min, uint64_t max) {
  return state_->Get(key, fallback, fmt::format("a whole number from {} to {}", min, max),
                     [&](const TomlValue& value) {
                       return IfWithin(ParseUnsigned(Trimmed(value.text)), min, max);
                     });
}

double SettingsFile::Number(std::string_view key, double fallback, double min, double max) {
  return state_->Get(
      key, fallback, fmt::format("a number from {} to {:.0f}", min, max),
      [&](const TomlValue& value) { return IfWithin(ParseNumber(value.text), min, max); });
}

uint64_t SettingsFile::Bytes(std::string_view key, uint64_t fallback, uint64_t min, uint64_t max) {
  const std::string allowed =
      fmt::format(R"(a size from "{}" to "{}" (units: B, KiB, MiB, GiB, kB, MB, GB))",
                  FormatBytes(min), FormatBytes(max));
  return state_->Get(key, fallback, allowed, [&](const TomlValue& value) {
    return IfWithin(ParseBytes(value.text), min, max);
  });
}

Millis SettingsFile::Duration(std::string_view key, Millis fallback, Millis min, Millis max) {
  const std::string allowed =
      fmt::format(R"(a duration from "{}" to "{}", with its unit (ms, s, min, h or d))",
                  FormatDuration(min), FormatDuration(max));
  return state_->Get(key, fallback, allowed, [&](const TomlValue& value) {
    return IfWithin(ParseDuration(value.text), min, max);
  });
}

std::string SettingsFile::Text(std::string_view key, std::string_view fallback) {
  return state_->Get(key, std::string(fallback), "text in quotes, without control characters",
                     [](const TomlValue& value) -> std::optional<std::string> {
                       // A fraction has lost its spelling: 1.10 would read as "1.1".
                       if (value.kind == Kind::kFraction || value.kind == Kind::kFlag) return {};
                       std::string text(Trimmed(value.text));
                       if (Printable(text) != text) return {};
                       return text;
                     });
}

std::string SettingsFile::Path(std::string_view key, std::string_view fallback) {
  std::string text = Text(key, fallback);
  if (text.empty() || text.starts_with('/')) return text;
  if (text.starts_with('~') || text.starts_with('$')) {
    Reject(key, "a path written out in full, since ~ and $NAME are not expanded");
    return std::string(fallback);
  }
  const std::filesystem::path relative = std::filesystem::path(state_->path).parent_path() / text;
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(relative, error);
  return error ? relative : absolute;
}

std::string SettingsFile::Choice(std::string_view key, std::string_view fallback,
                                 const std::vector<std::string>& allowed) {
  return state_->Get(key, std::string(fallback), fmt::format("one of {}", fmt::join(allowed, ", ")),
                     [&](const TomlValue& value) -> std::optional<std::string> {
                       for (const std::string& choice : allowed) {
                         if (Canonical(choice) == Canonical(value.text)) return choice;
                       }
                       return std::nullopt;
                     });
}

std::optional<Address> SettingsFile::Endpoint(std::string_view key, std::string_view fallback) {
  return state_->GetEndpoint(key, fallback, /*min_port=*/1);
}

std::vector<Address> SettingsFile::Endpoints(std::string_view key, std::string_view fallback) {
  return state_->Get(key, *Address::ParseList(fallback),
                     R"("host:port", or several in one text, such as "a:9892, b:9892")",
                     [](const TomlValue& value) -> std::optional<std::vector<Address>> {
                       const Result<std::vector<Address>> list = Address::ParseList(value.text);
                       if (!list.ok() || std::ranges::count(*list, 0, &Address::port) > 0)
                         return {};
                       return *list;
                     });
}

std::optional<Address> SettingsFile::ListenEndpoint(std::string_view key,
                                                    std::string_view fallback) {
  const bool insecure = Flag("insecure", false);
  const bool has_tls = !Text("tls_ca", "").empty();
  // Port 0 has the kernel pick one.
  std::optional<Address> address = state_->GetEndpoint(key, fallback, /*min_port=*/0);
  if (!address || address->IsLoopback() || insecure || has_tls) return address;
  Reject(key, fmt::format("a loopback address such as \"127.0.0.1:{}\", since connections are "
                          "neither authenticated nor encrypted; to listen on {}, set tls_ca, "
                          "tls_certificate and tls_key or, in a network that "
                          "you trust, set insecure = true",
                          address->port, address->ToString()));
  return ParseEndpoint(fallback);
}

std::vector<std::string> SettingsFile::KeysIn(std::string_view table) {
  if (state_->Find(table) != nullptr) {
    Reject(table, fmt::format("a table: the line [{}], and then one line for each entry", table));
  }
  std::vector<std::string> keys;
  const std::string prefix = Canonical(table) + ".";
  for (const auto& [key, value] : state_->values) {
    if (key.starts_with(prefix)) keys.push_back(value.key.substr(value.key.find('.') + 1));
  }
  return keys;
}

void SettingsFile::Reject(std::string_view key, std::string_view allowed) {
  state_->Reject(key, allowed);
}

Status SettingsFile::Finish() const {
  SL_TRY(state_->first_mistake);
  const TomlValue* unknown = nullptr;
  for (const auto& [key, value] : state_->values) {
    if (state_->asked.contains(key)) continue;
    if (unknown == nullptr || value.line < unknown->line) unknown = &value;
  }
  if (unknown == nullptr) return {};
  return state_->ErrorAt(unknown, fmt::format("{} is not a setting; {}", unknown->key,
                                              Suggestion(Canonical(unknown->key), state_->asked)));
}

}  // namespace stripeline
