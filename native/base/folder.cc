#include "base/folder.h"

#include <algorithm>
#include <filesystem>

namespace stripeline {

Result<std::vector<std::string>> ListFolder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return MakeError(ErrorCode::kDisk, "cannot list {}: {}", path, error.message());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Status RemoveAll(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) return MakeError(ErrorCode::kDisk, "cannot remove {}: {}", path, error.message());
  return {};
}

}  // namespace stripeline
