#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/clock.h"
#include "base/result.h"

struct redisContext;

namespace stripeline::coordinator {

struct RedisEndpoint {
  Address address;          // Unless there is a `socket_path`.
  std::string socket_path;  // Of any length, but for its last part.
  uint64_t database = 0;

  // "redis://host[:port][/database]" or "unix:///path". Empty for anything else.
  static std::optional<RedisEndpoint> Parse(std::string_view url);
  std::string ToString() const;
};

struct RedisReply {
  bool nil = false;
  std::string text;  // Of a string or a status.
  int64_t number = 0;
  std::vector<RedisReply> elements;
};

// Each word travels by itself, so no byte in a name is ever read as syntax.
using RedisCommand = std::vector<std::string>;

// A blocking connection, for one thread. Drop it after any failure. SIGPIPE must be ignored.
class RedisConnection {
 public:
  // `timeout` bounds connecting, and each later wait for Redis to take or give bytes.
  static Result<RedisConnection> Open(const RedisEndpoint& endpoint, Millis timeout);

  // Sends all commands before it reads a reply. An error in any reply fails the whole call.
  Result<std::vector<RedisReply>> Pipeline(const std::vector<RedisCommand>& commands);
  Result<RedisReply> Call(const RedisCommand& command);

 private:
  explicit RedisConnection(redisContext* context);

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace stripeline::coordinator
