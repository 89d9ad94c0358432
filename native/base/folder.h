// Listing and removing. Failures are kDisk, and a path that does not exist is none.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace stripeline {

// The names in a folder, sorted.
Result<std::vector<std::string>> ListFolder(const std::string& path);

// Removes a file, or a folder with all that is in it.
Status RemoveAll(const std::string& path);

}  // namespace stripeline
