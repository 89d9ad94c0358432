#include "coordinator/redis_connection.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <sys/un.h>

#include <cerrno>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace stripeline::coordinator {
namespace {

constexpr std::string_view kDefaultPortSuffix = ":6379";

Result<redisContext*> Connect(const RedisEndpoint& endpoint, timeval timeout) {
  if (endpoint.socket_path.empty()) {
    return redisConnectWithTimeout(endpoint.address.host.c_str(), endpoint.address.port, timeout);
  }
  if (endpoint.socket_path.size() < sizeof(sockaddr_un::sun_path)) {
    return redisConnectUnixWithTimeout(endpoint.socket_path.c_str(), timeout);
  }
  // A socket address holds 107 bytes, so reach the folder through a descriptor.
  const std::filesystem::path path = endpoint.socket_path;
  SL_ASSIGN(const Fd folder, OpenFile(path.parent_path(), O_PATH | O_DIRECTORY));
  const std::string alias =
      fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  return redisConnectUnixWithTimeout(alias.c_str(), timeout);
}

Result<RedisReply> Convert(const redisReply& raw) {
  RedisReply reply{.nil = raw.type == REDIS_REPLY_NIL, .number = raw.integer};
  if (raw.str != nullptr) reply.text.assign(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_ERROR) {
    return MakeError(ErrorCode::kUnavailable, "Redis answered: {}", reply.text);
  }
  for (size_t i = 0; i < raw.elements; ++i) {
    SL_ASSIGN(RedisReply element, Convert(*raw.element[i]));
    reply.elements.push_back(std::move(element));
  }
  return reply;
}

Error FailureOf(const redisContext& context) {
  if (context.err == REDIS_ERR_IO && errno == EAGAIN) {
    return MakeError(ErrorCode::kTimedOut, "it did not answer in time");
  }
  return MakeError(ErrorCode::kUnavailable, "{}", context.errstr);
}

}  // namespace

std::optional<RedisEndpoint> RedisEndpoint::Parse(std::string_view url) {
  constexpr std::string_view kUnix = "unix://";
  constexpr std::string_view kTcp = "redis://";
  const std::string lower = LowerCase(url);
  if (lower.starts_with(kUnix)) {
    url.remove_prefix(kUnix.size());
    if (!url.starts_with('/') || url.ends_with('/')) return std::nullopt;
    return RedisEndpoint{.socket_path = std::string(url)};
  }
  if (!lower.starts_with(kTcp)) return std::nullopt;
  url.remove_prefix(kTcp.size());

  std::string host(url.substr(0, url.find('/')));
  const std::string_view path = url.substr(host.size());
  if (host.ends_with(']') || host.find(':') == std::string::npos) host += kDefaultPortSuffix;
  const Result<Address> address = Address::Parse(host);
  const std::optional<uint64_t> database = path.size() <= 1 ? 0 : ParseUnsigned(path.substr(1));
  if (!address.ok() || address->port == 0 || !database) return std::nullopt;
  return RedisEndpoint{.address = *address, .database = *database};
}

std::string RedisEndpoint::ToString() const {
  if (!socket_path.empty()) return "unix://" + socket_path;
  return fmt::format("redis://{}/{}", address.ToString(), database);
}

RedisConnection::RedisConnection(redisContext* context) : context_(context, &redisFree) {}

Result<RedisConnection> RedisConnection::Open(const RedisEndpoint& endpoint, Millis timeout) {
  const timeval limit{.tv_sec = timeout.count() / 1000, .tv_usec = timeout.count() % 1000 * 1000};
  SL_ASSIGN(redisContext* const context, Connect(endpoint, limit));
  if (context == nullptr) return MakeError(ErrorCode::kBusy, "no memory for a connection");
  RedisConnection connection(context);
  if (context->err != 0 || redisSetTimeout(context, limit) != REDIS_OK) return FailureOf(*context);
  if (endpoint.database != 0)
    SL_TRY(connection.Call({"SELECT", std::to_string(endpoint.database)}));
  return connection;
}

Result<std::vector<RedisReply>> RedisConnection::Pipeline(
    const std::vector<RedisCommand>& commands) {
  for (const RedisCommand& command : commands) {
    std::vector<const char*> words;
    std::vector<size_t> lengths;
    for (const std::string& word : command) {
      words.push_back(word.data());
      lengths.push_back(word.size());
    }
    if (redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                               lengths.data()) != REDIS_OK) {
      return FailureOf(*context_);
    }
  }
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    void* raw = nullptr;
    if (redisGetReply(context_.get(), &raw) != REDIS_OK) return FailureOf(*context_);
    const std::unique_ptr<void, void (*)(void*)> owner(raw, &freeReplyObject);
    SL_ASSIGN(RedisReply reply, Convert(*static_cast<const redisReply*>(raw)));
    replies.push_back(std::move(reply));
  }
  return replies;
}

Result<RedisReply> RedisConnection::Call(const RedisCommand& command) {
  SL_ASSIGN(std::vector<RedisReply> replies, Pipeline({command}));
  return std::move(replies.front());
}

}  // namespace stripeline::coordinator
