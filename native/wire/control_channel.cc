#include "wire/control_channel.h"

namespace stripeline {

ControlChannel::ControlChannel(Socket socket, std::optional<AttemptId> attempt)
    : socket_(std::move(socket)), attempt_(attempt), reader_(4 * kKiB, kMaxControlBytes) {}

Status ControlChannel::Send(const google::protobuf::MessageLite& message) {
  const size_t payload_bytes = message.ByteSizeLong();
  if (payload_bytes > kMaxControlBytes) {
    return MakeError(ErrorCode::kInvalidArgument, "a message of {} bytes is over the limit of {}",
                     payload_bytes, kMaxControlBytes);
  }
  if (unsent_.size() > 2 * kMaxControlBytes) {
    return MakeError(ErrorCode::kBusy, "{} is not reading its messages", socket_.peer());
  }
  const size_t start = unsent_.size();
  unsent_.resize(start + kFrameHeaderBytes + payload_bytes);
  message.SerializeWithCachedSizesToArray(unsent_.data() + start + kFrameHeaderBytes);
  SealFrame({.attempt = attempt()}, MutableByteView(unsent_).subspan(start));
  return Flush();
}

Status ControlChannel::Flush() {
  if (unsent_.empty()) return {};
  SL_ASSIGN(const size_t count, socket_.Write(unsent_));
  unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<ptrdiff_t>(count));
  return {};
}

Result<bool> ControlChannel::Receive(google::protobuf::MessageLite& message) {
  SL_ASSIGN(const std::optional<Frame> frame, reader_.Next(socket_));
  if (!frame) return false;
  if (!attempt_) attempt_ = frame->header.attempt;
  if (frame->header != FrameHeader{.attempt = *attempt_}) {
    return MakeError(ErrorCode::kProtocol, "{} sent a late or stray frame", socket_.peer());
  }
  if (!message.ParseFromArray(frame->payload.data(), static_cast<int>(frame->payload.size()))) {
    return MakeError(ErrorCode::kProtocol, "{} sent a malformed message", socket_.peer());
  }
  return true;
}

void ControlChannel::Await(WaitSet& waits) const {
  socket_.AwaitRead(waits);
  if (!flushed()) socket_.AwaitWrite(waits);
}

}  // namespace stripeline
