// While a group is being overwritten, a directory of this name holds its new strides. The group's
// chunks may then disagree, so nobody may decode from them.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.h"

namespace stripeline::qfs {

inline constexpr const char* kSavedDirectory = "/.stripeline-writes";

inline std::string SavedPath(int64_t file, uint64_t group) {
  return fmt::format("{}/{}.{}", kSavedDirectory, file, group);
}

struct SavedName {
  int64_t file = 0;
  uint64_t group = 0;
};

// Of the last part of a SavedPath.
inline std::optional<SavedName> ParseSavedName(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> file = ParseUnsigned(name.substr(0, dot));
  const std::optional<uint64_t> group = ParseUnsigned(name.substr(dot + 1));
  if (!file || !group || *file > INT64_MAX || name != fmt::format("{}.{}", *file, *group)) {
    return std::nullopt;
  }
  return SavedName{static_cast<int64_t>(*file), *group};
}

}  // namespace stripeline::qfs
