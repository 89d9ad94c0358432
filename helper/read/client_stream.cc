#include "helper/read/client_stream.h"

#include "helper/peer/heartbeat.h"

namespace stripeline {
namespace {

// A client that does not read holds one of the drivers.
constexpr Millis kLongestStandstill{2000};

}  // namespace

Status ClientStream::SendData(uint32_t attempt, uint64_t offset, ByteView bytes) {
  return Queue({FrameHeader::Kind::kData, {call_.plan, attempt}, 0, offset}, bytes);
}

Status ClientStream::Send(const wire::ReadReply& reply) {
  return Queue({.attempt = call_}, AsBytes(reply.SerializeAsString()));
}

Status ClientStream::KeepInTouch(const wire::ReadReply& reply) {
  return Clock::now() - last_queued_ < kPeerHeartbeat / 2 ? Flush() : Send(reply);
}

std::optional<Socket> ClientStream::Finish(const wire::ReadReply& reply, TimePoint deadline) && {
  if (!Send(reply).ok()) return std::nullopt;
  TimePoint give_up = std::min(deadline, Clock::now() + kLongestStandstill);
  for (size_t sent_before = sent_bytes_; Flush().ok();) {
    if (frames_.empty())
      return reply.has_error() ? std::nullopt : std::optional(std::move(socket_));
    if (std::exchange(sent_before, sent_bytes_) != sent_bytes_) {
      give_up = std::min(deadline, Clock::now() + kLongestStandstill);
    }
    if (Clock::now() >= give_up) break;
    WaitSet waits(give_up);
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
