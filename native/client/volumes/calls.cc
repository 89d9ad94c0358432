#include "client/volumes/calls.h"

#include "client/volumes/messages.h"
#include "wire/connection_pool.h"

namespace stripeline::client {
namespace {

constexpr size_t kReadBytes = 16 * kKiB;
constexpr size_t kMaxReplyBytes = 256 * kMiB;  // A list of all volumes may be long.

}  // namespace

VolumeCalls::Call::Call(VolumeCalls& calls, Connection connection, std::string request)
    : calls_(calls), connection_(std::move(connection)), request_(std::move(request)) {
  connection_.greeted ? Queue(1, request_) : Queue(0, EncodeVolumeGreeting());
}

void VolumeCalls::Call::Queue(uint64_t number, const std::string& message) {
  frame_.assign(kFrameHeaderBytes, 0);
  frame_.insert(frame_.end(), message.begin(), message.end());
  SealFrame({.attempt = {number}}, frame_);
  sent_bytes_ = 0;
}

Status VolumeCalls::Call::Push() {
  while (sent_bytes_ < frame_.size()) {
    SL_ASSIGN(const size_t count, connection_.socket.Write(ByteView(frame_).subspan(sent_bytes_)));
    if (count == 0) break;
    sent_bytes_ += count;
  }
  return {};
}

Result<std::optional<std::string>> VolumeCalls::Call::Await(TimePoint until) {
  const Socket& socket = connection_.socket;
  while (true) {
    SL_TRY(Push());
    WaitSet waits(until);
    socket.AwaitRead(waits);
    if (sent_bytes_ < frame_.size()) socket.AwaitWrite(waits);
    waits.Wait();
    SL_ASSIGN(const std::optional<Frame> frame, connection_.reader.Next(socket));
    if (!frame && Clock::now() >= until) return std::optional<std::string>();
    if (!frame) continue;
    if (connection_.greeted) {
      std::string reply(frame->payload.begin(), frame->payload.end());
      connection_.idle_since = Clock::now();
      const std::lock_guard lock(calls_.mutex_);
      calls_.idle_.push_front(std::move(connection_));
      if (calls_.idle_.size() > kMaxIdle) calls_.idle_.pop_back();
      return std::optional(std::move(reply));
    }
    if (const Status greeted = DecodeVolumeGreeting(frame->payload); !greeted.ok()) {
      return greeted.error().Within(socket.peer());
    }
    connection_.greeted = true;
    Queue(1, request_);
  }
}

Result<VolumeCalls::Call> VolumeCalls::Start(const std::string& address, std::string request) {
  SL_ASSIGN(const Address parsed, Address::Parse(address));
  {
    const std::string peer = parsed.ToString();
    const std::lock_guard lock(mutex_);
    for (auto each = idle_.begin(); each != idle_.end();) {
      if (each->socket.peer() != peer) {
        ++each;
        continue;
      }
      Connection connection = std::move(*each);
      each = idle_.erase(each);
      if (Clock::now() < connection.idle_since + ConnectionPool::kIdleLifetime &&
          connection.socket.IsQuiet() && !connection.socket.IsOutdated()) {
        return Call(*this, std::move(connection), std::move(request));
      }
    }
  }
  SL_ASSIGN(Socket socket, Socket::Dial(parsed, tls_));
  return Call(*this, {std::move(socket), FrameReader(kReadBytes, kMaxReplyBytes)},
              std::move(request));
}

Result<std::string> VolumeCalls::Ask(const std::string& address, std::string request,
                                     Millis patience) {
  SL_ASSIGN(Call call, Start(address, std::move(request)));
  SL_ASSIGN(std::optional<std::string> reply, call.Await(Clock::now() + patience));
  if (reply) return *std::move(reply);
  return MakeError(ErrorCode::kTimedOut, "{} does not answer", address);
}

}  // namespace stripeline::client
