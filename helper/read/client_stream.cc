#include "helper/read/client_stream.h"

#include "helper/peer/heartbeat.h"

namespace stripeline {

Status ClientStream::SendData(uint32_t attempt, uint64_t offset, ByteView bytes) {
  return Queue({FrameHeader::Kind::kData, {call_.plan, attempt}, 0, offset}, bytes);
}

Status ClientStream::Send(const wire::ReadReply& reply) {
  return Queue({.attempt = call_}, AsBytes(reply.SerializeAsString()));
}

Status ClientStream::KeepInTouch(const wire::ReadReply& reply) {
  return Clock::now() - last_queued_ < kPeerHeartbeat / 2 ? Flush() : Send(reply);
}

std::optional<Socket> ClientStream::Finish(TimePoint deadline) && {
  while (Flush().ok()) {
    if (frames_.empty()) return std::move(socket_);
    if (Clock::now() >= deadline) break;
    WaitSet waits(deadline);
    socket_.AwaitWrite(waits);
    waits.Wait();
  }
  return std::nullopt;
}

Status ClientStream::Queue(const FrameHeader& header, ByteView payload) {
  const size_t start = frames_.size();
  frames_.resize(start + kFrameHeaderBytes);
  frames_.insert(frames_.end(), payload.begin(), payload.end());
  SealFrame(header, MutableByteView(frames_).subspan(start));
  last_queued_ = Clock::now();
  return Flush();
}

Status ClientStream::Flush() {
  while (sent_bytes_ < frames_.size()) {
    SL_ASSIGN(const size_t count, socket_.Write(ByteView(frames_).subspan(sent_bytes_)));
    if (count == 0) return {};
    sent_bytes_ += count;
  }
  frames_.clear();
  sent_bytes_ = 0;
  return {};
}

}  // namespace stripeline
