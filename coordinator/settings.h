#pragma once

#include <optional>
#include <string>

#include "base/settings.h"
#include "coordinator/links/link_settings.h"
#include "coordinator/redis/redis_connection.h"
#include "plan/topology.h"

namespace stripeline::coordinator {

struct Settings {
  Address listen;
  std::optional<Address> metrics_listen;
  std::optional<Address> page_listen;
  TlsPtr tls;
  std::optional<RedisEndpoint> redis;  // Without one, `redis_server` runs in `state_dir`.
  std::string redis_server;
  std::string state_dir;
  Millis helper_timeout{};
  double rack_cap = kUnlimited;  // Bytes a second.
  LinkSettings links;

  // The result is only of use if `file.Finish()` then succeeds.
  static Settings Read(SettingsFile& file);
};

}  // namespace stripeline::coordinator
