#include "volume/system/link.h"

namespace stripeline::volume {
namespace {

constexpr size_t kReadBytes = 32 * kKiB;
constexpr size_t kMostIdleBufferBytes = 512 * kKiB;
constexpr size_t kTrickleBytes = 32 * kKiB;

}  // namespace

Link::Link(EventLoop& loop, Socket socket, size_t max_message_bytes)
    : loop_(loop),
      socket_(std::move(socket)),
      max_message_bytes_(max_message_bytes),
      reader_(kReadBytes, max_message_bytes),
      last_heard_(loop.executor().Now()) {}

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

size_t Link::Send(uint64_t call, const google::protobuf::MessageLite& message, Millis leisure) {
  if (!socket_) return 0;
  const size_t bytes = kFrameHeaderBytes + message.ByteSizeLong();
  const Buffer& frame = unsent_.emplace_back(bytes);
  message.SerializeWithCachedSizesToArray(frame.data() + kFrameHeaderBytes);
  SealFrame({.attempt = {call}}, frame.View(0, bytes));
  unsent_bytes_ += bytes;
  const TimePoint until = loop_.executor().Now() + leisure;
  held_until_ = held_bytes_ == 0 ? until : std::min(held_until_, until);
  const bool was_held =
      std::exchange(held_bytes_, leisure > Millis() ? held_bytes_ + bytes : 0) > 0;
  if (held_bytes_ > 0) {
    if (!std::exchange(trickling_, true)) loop_.executor().Spawn(Trickle(shared_from_this()));
  } else if (was_held || unsent_.size() == 1) {
    FlushOrClose();
  }
  return bytes;
}

void Link::FlushOrClose() {
  if (const Status flushed = Flush(); !flushed.ok()) Close(flushed.error());
}

Task<Status> Link::Trickle(std::shared_ptr<Link> self) {
  Executor& executor = loop_.executor();
  while (socket_ && held_bytes_ > 0) {
    const auto left = std::max(held_until_, executor.Now()) - executor.Now();
    const int64_t steps = std::min<int64_t>(static_cast<int64_t>((held_bytes_ - 1) / kTrickleBytes),
                                            left / Millis(1)) +
                          1;
    held_bytes_ -= held_bytes_ / steps;
    self->FlushOrClose();
    if (held_bytes_ > 0) co_await executor.Sleep(left / steps);
  }
  trickling_ = false;
  co_return Status();
}

Status Link::Flush() {
  while (socket_ && unsent_bytes_ > held_bytes_) {
    const Buffer& frame = unsent_.front();
    const size_t due = std::min(frame.size() - sent_of_first_, unsent_bytes_ - held_bytes_);
    SL_ASSIGN(const size_t count, socket_->Write(frame.View(sent_of_first_, due)));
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
    last_heard_ = loop_.executor().Now();
    SL_TRY(listener_.on_message(*this, frame->header.attempt.plan, frame->payload));
  }
  if (!reader_.holds_bytes() && reader_.buffer_bytes() > kMostIdleBufferBytes) {
    reader_ = FrameReader(kReadBytes, max_message_bytes_);
  }
  return {};
}

}  // namespace stripeline::volume
