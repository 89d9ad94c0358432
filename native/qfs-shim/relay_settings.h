#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings.h"

namespace stripeline::qfs {

// docs/qfs.md describes each.
struct RelaySettings {
  Address metaserver;
  Address listen;
  uint16_t client_port = 20000;
  bool relay_clients = true;
  std::string socket;
  std::vector<std::string> chunk_dirs;
  Millis repair_deadline = std::chrono::minutes(3);
  Millis silence_limit = std::chrono::seconds(10);

  static RelaySettings Read(SettingsFile& file);
};

}  // namespace stripeline::qfs
