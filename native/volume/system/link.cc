#include "volume/system/link.h"

namespace stripeline::volume {
namespace {

constexpr size_t kReadBytes = 32 * kKiB;
constexpr size_t kMostIdleBufferBytes = 512 * kKiB;

}  // namespace

Link::Link(EventLoop& loop, Socket socket, size_t max_message_bytes)
    : loop_(loop),
      socket_(std::move(socket)),
      max_message_bytes_(max_message_bytes),
      reader_(kReadBytes, max_message_bytes),
      last_heard_(loop.scheduler().Now()) {}

void Link::Start(Listener listener) {
  listener_ = std::move(listener);
  loop_.Watch(socket_->fd(), [self = shared_from_this()] {
    Status status = self->Receive();
    if (status.ok()) status = self->Flush();
    if (!status.ok()) self->Close(status.error());
  });
}

void Link::Close(const Error& cause) {
  if (!socket_) return;
  const std::shared_ptr<Link> self = shared_from_this();
  loop_.Unwatch(socket_->fd());
  socket_.reset();
  unsent_.clear();
  listener_.on_close(*this, cause);
}

size_t Link::Send(uint64_t call, const google::protobuf::MessageLite& message) {
  if (!socket_) return 0;
  const size_t bytes = kFrameHeaderBytes + message.ByteSizeLong();
  const Buffer& frame = unsent_.emplace_back(bytes);
  message.SerializeWithCachedSizesToArray(frame.data() + kFrameHeaderBytes);
  SealFrame({.attempt = {call}}, frame.View(0, bytes));
  unsent_bytes_ += bytes;
  if (unsent_.size() > 1) return bytes;
  if (const Status flushed = Flush(); !flushed.ok()) Close(flushed.error());
  return bytes;
}

Status Link::Flush() {
  while (socket_ && !unsent_.empty()) {
    const Buffer& frame = unsent_.front();
    SL_ASSIGN(const size_t count,
              socket_->Write(frame.View(sent_of_first_, frame.size() - sent_of_first_)));
    if (count == 0) break;
    sent_of_first_ += count;
    unsent_bytes_ -= count;
    if (sent_of_first_ < frame.size()) continue;
    unsent_.pop_front();
    sent_of_first_ = 0;
  }
  return {};
}

Status Link::Receive() {
  while (socket_) {
    SL_ASSIGN(const std::optional<Frame> frame, reader_.Next(*socket_));
    if (!frame) break;
    last_heard_ = loop_.scheduler().Now();
    SL_TRY(listener_.on_message(*this, frame->header.attempt.plan, frame->payload));
  }
  if (!reader_.holds_bytes() && reader_.buffer_bytes() > kMostIdleBufferBytes) {
    reader_ = FrameReader(kReadBytes, max_message_bytes_);
  }
  return {};
}

}  // namespace stripeline::volume
