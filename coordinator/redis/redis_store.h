#pragma once

#include "coordinator/cluster/records.h"
#include "coordinator/redis/redis_connection.h"

namespace stripeline::coordinator {

// The layout of Records in Redis: the string `stripeline:format` gives the version, and the hashes
// `stripeline:helpers`, `stripeline:held`, `stripeline:retired_counts` and `stripeline:controls`
// are the tables. `stripeline:active` names who may write them, until it expires, and
// `stripeline:term` rises with each takeover. For one thread. Drop it after any failure.
class RedisStore {
 public:
  static constexpr uint64_t kFormat = 1;

  static Result<RedisStore> Open(const RedisEndpoint& endpoint);

  struct Lease {
    std::string holder;  // Empty for nobody.
    uint64_t term = 0;
  };
  struct Survey {
    bool has_records = false;
    Lease lease;
  };

  // kProtocol if the records are in another format. Call it before each Save.
  Result<Survey> Look();
  Result<Records> Load();
  // Also sets `lease`, for `duration`. It saves nothing, and is kCancelled, if Redis was wiped or
  // anyone has saved since Look. That fences off a deposed coordinator, and a save that timed out.
  Status Save(const Records& records, const Lease& lease, Millis duration);

 private:
  explicit RedisStore(RedisConnection connection) : connection_(std::move(connection)) {}

  RedisConnection connection_;
};

}  // namespace stripeline::coordinator
