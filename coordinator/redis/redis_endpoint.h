#pragma once

#include <optional>
#include <string>

#include "base/settings.h"
#include "wire/tls/tls.h"

namespace stripeline::coordinator {

// Where a Redis is, and how to get in.
struct RedisEndpoint {
  Address address;          // Unless there is a `socket_path`.
  std::string socket_path;  // Of any length, but for its last part.
  uint64_t database = 0;
  bool uses_tls = false;
  TlsFiles tls_files;  // The certificate and key are optional.
  std::string user;
  std::string password_file;
  std::string password;  // Unless there is a `password_file`.

  // "redis[s]://host[:port][/database]" or "unix:///path". Empty for anything else.
  static std::optional<RedisEndpoint> Parse(std::string_view url);
  // The redis_ settings, and STRIPELINE_REDIS_PASSWORD. Empty for a private Redis. `cluster_ca` is
  // empty if the coordinator has no TLS.
  static std::optional<RedisEndpoint> Read(SettingsFile& file, const std::string& cluster_ca);

  // "" for none. No error quotes the file.
  Result<std::string> CurrentPassword() const;
  // Holds no secret.
  std::string ToString() const;
};

}  // namespace stripeline::coordinator
