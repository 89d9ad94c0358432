#include "coordinator/redis/redis_connection.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

namespace stripeline::coordinator {
namespace {

Result<Socket> DialUnix(const std::filesystem::path& path) {
  // A socket address holds 107 bytes, so reach a deep folder through a descriptor.
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  Fd folder;
  if (name.size() >= sizeof(address.sun_path)) {
    SL_ASSIGN(folder, OpenFile(path.parent_path(), O_PATH | O_DIRECTORY));
    name = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  }
  name.copy(address.sun_path, sizeof(address.sun_path) - 1);
  Fd fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid() ||
      ::connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    return ErrnoError(ErrorCode::kUnavailable, "cannot connect");
  }
  return Socket(std::move(fd), path);
}

Result<Socket> Dial(const RedisEndpoint& endpoint) {
  if (!endpoint.socket_path.empty()) return DialUnix(endpoint.socket_path);
  if (!endpoint.uses_tls) return Socket::Dial(endpoint.address);
  SL_ASSIGN(const TlsPtr tls, Tls::Load(endpoint.tls_files));
  return Socket::Dial(endpoint.address, tls,
                      {TlsDemand::Kind::kNamedServer, endpoint.address.host});
}

Result<std::string> Format(const std::vector<RedisCommand>& commands) {
  std::string bytes;
  for (const RedisCommand& command : commands) {
    std::vector<const char*> words;
    std::vector<size_t> lengths;
    for (const std::string& word : command) {
      words.push_back(word.data());
      lengths.push_back(word.size());
    }
    char* formatted = nullptr;
    const int length = redisFormatCommandArgv(&formatted, static_cast<int>(words.size()),
                                              words.data(), lengths.data());
    if (length < 0) return MakeError(ErrorCode::kBusy, "no memory for a command");
    bytes.append(formatted, length);
    redisFreeCommand(formatted);
  }
  return bytes;
}

Result<RedisReply> Convert(const redisReply& raw) {
  RedisReply reply{.nil = raw.type == REDIS_REPLY_NIL, .number = raw.integer};
  if (raw.str != nullptr) reply.text.assign(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_ERROR) {
    if (reply.text.starts_with("NOAUTH")) {
      return Error{ErrorCode::kInvalidArgument,
                   "it wants a password; set redis_password_file or STRIPELINE_REDIS_PASSWORD"};
    }
    return MakeError(ErrorCode::kUnavailable, "Redis answered: {}", reply.text);
  }
  for (size_t i = 0; i < raw.elements; ++i) {
    SL_ASSIGN(RedisReply element, Convert(*raw.element[i]));
    reply.elements.push_back(std::move(element));
  }
  return reply;
}

}  // namespace

RedisConnection::RedisConnection(Socket socket, Millis timeout)
    : socket_(std::move(socket)),
      timeout_(timeout),
      reader_(redisReaderCreate(), &redisReaderFree) {}

Result<RedisConnection> RedisConnection::Open(const RedisEndpoint& endpoint, Millis timeout) {
  SL_ASSIGN(const std::string password, endpoint.CurrentPassword());
  SL_ASSIGN(Socket socket, Dial(endpoint));
  RedisConnection connection(std::move(socket), timeout);
  if (connection.reader_ == nullptr)
    return MakeError(ErrorCode::kBusy, "no memory for a connection");
  if (!password.empty()) SL_TRY(connection.LogIn(endpoint.user, password));
  // Even for database 0, this shows that Redis is there and lets us in.
  SL_TRY(connection.Call({"SELECT", std::to_string(endpoint.database)}));
  return connection;
}

Status RedisConnection::LogIn(const std::string& user, const std::string& password) {
  SL_TRY(
      Send({user.empty() ? RedisCommand{"AUTH", password} : RedisCommand{"AUTH", user, password}}));
  SL_ASSIGN(const RawReply reply, Receive());
  if (reply->type != REDIS_REPLY_ERROR) return {};
  if (std::string_view(reply->str, reply->len).starts_with("ERR max number of clients")) {
    return Error{ErrorCode::kBusy, "it has too many clients; raise its maxclients"};
  }
  // Not in Redis's own words, which may quote the command.
  return Error{ErrorCode::kInvalidArgument,
               "it refused the password, or has none; check redis_user, and redis_password_file or "
               "STRIPELINE_REDIS_PASSWORD"};
}

Status RedisConnection::Send(const std::vector<RedisCommand>& commands) {
  SL_ASSIGN(const std::string bytes, Format(commands));
  TimePoint deadline = Clock::now() + timeout_;
  for (ByteView unsent = AsBytes(bytes); !unsent.empty();) {
    SL_ASSIGN(const size_t count, socket_.Write(unsent));
    unsent = unsent.subspan(count);
    if (count > 0) {
      deadline = Clock::now() + timeout_;
    } else {
      SL_TRY(Await(&Socket::AwaitWrite, deadline));
    }
  }
  return {};
}

Result<RedisConnection::RawReply> RedisConnection::Receive() {
  TimePoint deadline = Clock::now() + timeout_;
  std::array<char, 16 * kKiB> bytes;  // NOLINT(*-member-init): it is filled before use.
  while (true) {
    void* raw = nullptr;
    if (redisReaderGetReply(reader_.get(), &raw) != REDIS_OK) {
      return MakeError(ErrorCode::kUnavailable, "it does not answer as Redis would: {}",
                       reader_->errstr);
    }
    if (raw != nullptr) return RawReply(static_cast<redisReply*>(raw), &freeReplyObject);
    SL_ASSIGN(const size_t count,
              socket_.Read({reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()}));
    if (count > 0) {
      redisReaderFeed(reader_.get(), bytes.data(), count);  // A failure shows in the next round.
      deadline = Clock::now() + timeout_;
    } else {
      SL_TRY(Await(&Socket::AwaitRead, deadline));
    }
  }
}

Status RedisConnection::Await(void (Socket::*what)(WaitSet&) const, TimePoint deadline) const {
  if (Clock::now() >= deadline) return MakeError(ErrorCode::kTimedOut, "it did not answer in time");
  WaitSet waits(deadline);
  (socket_.*what)(waits);
  waits.Wait();
  return {};
}

Result<std::vector<RedisReply>> RedisConnection::Pipeline(
    const std::vector<RedisCommand>& commands) {
  SL_TRY(Send(commands));
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    SL_ASSIGN(const RawReply raw, Receive());
    SL_ASSIGN(RedisReply reply, Convert(*raw));
    replies.push_back(std::move(reply));
  }
  return replies;
}

Result<RedisReply> RedisConnection::Call(const RedisCommand& command) {
  SL_ASSIGN(std::vector<RedisReply> replies, Pipeline({command}));
  return std::move(replies.front());
}

}  // namespace stripeline::coordinator
