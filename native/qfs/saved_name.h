// While a group is being overwritten, a directory of this name holds its new strides. The group's
// chunks may then disagree, so nobody may decode from them.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace stripeline::qfs {

inline constexpr const char* kSavedDirectory = "/.stripeline-writes";

inline std::string SavedPath(int64_t file, uint64_t group) {
  return fmt::format("{}/{}.{}", kSavedDirectory, file, group);
}

}  // namespace stripeline::qfs
