#include "client/volumes/calls.h"

#include "client/volumes/messages.h"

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
    const Result<std::optional<Frame>> next = connection_.reader.Next(socket);
    // A damaged frame spoils only its connection, so the caller may try again on another.
    if (!next.ok() && next.error().code == ErrorCode::kProtocol) {
      return Error{ErrorCode::kUnavailable, next.error().message};
    }
    SL_ASSIGN(const std::optional<Frame> frame, next);
    if (!frame && Clock::now() >= until) return std::optional<std::string>();
    if (!frame) continue;
    if (connection_.greeted) {
      std::string reply(frame->payload.begin(), frame->payload.end());
      // A reply can overtake TLS's report of the last bytes sent, which the next call would get.
      if (sent_bytes_ == frame_.size() && !connection_.reader.holds_bytes()) {
        calls_.idle_.Give(std::move(connection_));
      }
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
  if (std::optional<Connection> idle = idle_.Take(parsed)) {
    return Call(*this, *std::move(idle), std::move(request));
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
