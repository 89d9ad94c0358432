#pragma once

#include <string>

#include "base/address.h"

namespace stripeline::cli {

// qfs://HOST[:PORT]/PATH. The path is taken literally, with no percent signs decoded.
struct QfsLocation {
  Address metaserver;
  std::string path;

  static Result<QfsLocation> Parse(const std::string& text);
  std::string ToString() const { return "qfs://" + metaserver.ToString() + path; }
};

bool IsQfsLocation(const std::string& text);

}  // namespace stripeline::cli
