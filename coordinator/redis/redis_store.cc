#include "coordinator/redis/redis_store.h"

#include "base/text.h"
#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kTimeout(2000);
constexpr int64_t kMaxTableRecords = 10 * kMaxHelpers;
constexpr size_t kMaxQuotedBytes = 40;

constexpr const char* kFormatKey = "stripeline:format";
constexpr const char* kActiveKey = "stripeline:active";
constexpr const char* kTermKey = "stripeline:term";
constexpr std::pair<const char*, Records::Table Records::*> kTables[] = {
    {"stripeline:helpers", &Records::helpers},
    {"stripeline:held", &Records::held},
    {"stripeline:retired_counts", &Records::retired_counts},
    {"stripeline:controls", &Records::controls}};

}  // namespace

Result<RedisStore> RedisStore::Open(const RedisEndpoint& endpoint) {
  SL_ASSIGN(RedisConnection connection, RedisConnection::Open(endpoint, kTimeout));
  return RedisStore(std::move(connection));
}

Result<RedisStore::Survey> RedisStore::Look() {
  SL_ASSIGN(const std::vector<RedisReply> replies,
            connection_.Pipeline({{"UNWATCH"},
                                  {"WATCH", kFormatKey, kActiveKey, kTermKey},
                                  {"GET", kFormatKey},
                                  {"GET", kActiveKey},
                                  {"GET", kTermKey}}));
  const RedisReply& format = replies[2];
  if (format.nil || ParseUnsigned(format.text) == kFormat) {
    return Survey{!format.nil, {replies[3].text, ParseUnsigned(replies[4].text).value_or(0)}};
  }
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

Status RedisStore::Save(const Records& records, const Lease& lease, Millis duration) {
  std::vector<RedisCommand> commands = {
      {"MULTI"},
      {"SET", kActiveKey, lease.holder, "PX", std::to_string(duration.count())},
      {"SET", kTermKey, std::to_string(lease.term)}};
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
