#pragma once

#include <memory>
#include <string>
#include <vector>

#include "coordinator/redis/redis_endpoint.h"
#include "wire/socket.h"

struct redisReader;
struct redisReply;

namespace stripeline::coordinator {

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
  using RawReply = std::unique_ptr<redisReply, void (*)(void*)>;

  RedisConnection(Socket socket, Millis timeout);

  Status LogIn(const std::string& user, const std::string& password);
  Status Send(const std::vector<RedisCommand>& commands);
  Result<RawReply> Receive();
  Status Await(void (Socket::*what)(WaitSet&) const, TimePoint deadline) const;

  Socket socket_;
  Millis timeout_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace stripeline::coordinator
