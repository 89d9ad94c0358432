#pragma once

#include "coordinator/records.h"
#include "coordinator/redis_connection.h"

namespace stripeline::coordinator {

// The layout of Records in Redis: the string `stripeline:format` gives the version, and the hashes
// `stripeline:helpers`, `stripeline:held` and `stripeline:retired_counts` are the tables.
// For one thread. Drop it after any failure.
class RedisStore {
 public:
  static constexpr uint64_t kFormat = 1;

  static Result<RedisStore> Open(const RedisEndpoint& endpoint);

  // Whether Redis has records. kProtocol if they are in another format. Call it before each Load
  // or Save.
  Result<bool> CheckFormat();

  Result<Records> Load();

  // All or nothing. It is nothing if Redis was wiped or rewritten since CheckFormat, so a save
  // that timed out cannot land on top of a later one.
  Status Save(const Records& records);

 private:
  explicit RedisStore(RedisConnection connection) : connection_(std::move(connection)) {}

  RedisConnection connection_;
};

}  // namespace stripeline::coordinator
