#include "coordinator/redis_store.h"

#include "base/text.h"
#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kTimeout(2000);
constexpr int64_t kMaxTableRecords = 10 * kMaxHelpers;
constexpr size_t kMaxQuotedBytes = 40;

constexpr const char* kFormatKey = "stripeline:format";
constexpr std::pair<const char*, Records::Table Records::*> kTables[] = {
    {"stripeline:helpers", &Records::helpers},
    {"stripeline:held", &Records::held},
    {"stripeline:retired_counts", &Records::retired_counts}};

}  // namespace

Result<RedisStore> RedisStore::Open(const RedisEndpoint& endpoint) {
  SL_ASSIGN(RedisConnection connection, RedisConnection::Open(endpoint, kTimeout));
  return RedisStore(std::move(connection));
}

Result<bool> RedisStore::CheckFormat() {
  SL_ASSIGN(const std::vector<RedisReply> replies,
            connection_.Pipeline({{"UNWATCH"}, {"WATCH", kFormatKey}, {"GET", kFormatKey}}));
  const RedisReply& format = replies.back();
  if (format.nil) return false;
  if (ParseUnsigned(format.text) == kFormat) return true;
  return MakeError(ErrorCode::kProtocol,
                   "it holds state of format {}, and this coordinator knows only format {}; run "
                   "the newer coordinator, or use another redis_url or state_dir",
                   Clipped(format.text, kMaxQuotedBytes), kFormat);
}

Result<Records> RedisStore::Load() {
  Records records{.whole = true};
  for (const auto& [key, table] : kTables) {
    SL_ASSIGN(const RedisReply length, connection_.Call({"HLEN", key}));
    if (length.number > kMaxTableRecords) {
      return MakeError(ErrorCode::kProtocol, "{} has {} records; the limit is {}", key,
                       length.number, kMaxTableRecords);
    }
    SL_ASSIGN(RedisReply pairs, connection_.Call({"HGETALL", key}));
    for (size_t i = 0; i + 1 < pairs.elements.size(); i += 2) {
      (records.*table)[pairs.elements[i].text] = std::move(pairs.elements[i + 1].text);
    }
  }
  return records;
}

Status RedisStore::Save(const Records& records) {
  std::vector<RedisCommand> commands = {{"MULTI"}};
  if (records.whole) commands.push_back({"SET", kFormatKey, std::to_string(kFormat)});
  for (const auto& [key, table] : kTables) {
    if (records.whole) commands.push_back({"DEL", key});
    for (const auto& [name, value] : records.*table) {
      commands.push_back(value.empty() ? RedisCommand{"HDEL", key, name}
                                       : RedisCommand{"HSET", key, name, value});
    }
  }
  commands.push_back({"EXEC"});
  SL_ASSIGN(const std::vector<RedisReply> replies, connection_.Pipeline(commands));
  if (!replies.back().nil) return {};
  return MakeError(ErrorCode::kCancelled, "it was wiped or rewritten during a save");
}

}  // namespace stripeline::coordinator
