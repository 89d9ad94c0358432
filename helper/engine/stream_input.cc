#include "helper/engine/stream_input.h"

#include <sys/socket.h>

#include "base/version.h"
#include "wire/peer.pb.h"

namespace stripeline {

StreamInput::StreamInput(StreamSpec spec, std::string address, ConnectionPool& pool,
                         BandwidthCap& cap)
    : spec_(std::move(spec)),
      address_(std::move(address)),
      pool_(pool),
      allowance_(cap),
      reader_(spec_.BufferBytes(), spec_.slice_bytes) {}

Status StreamInput::Connect() {
  if (spec_.total_bytes == 0) return {};
  SL_ASSIGN(Socket socket, pool_.Take(address_));
  wire::DriverMessage message;
  wire::Pull& pull = *message.mutable_pull();
  pull.set_protocol_version(kProtocolVersion);
  spec_.key.ordered ? pull.set_ordered_label(spec_.key.id) : pull.set_stream(spec_.key.id);
  SL_TRY(request_.emplace(std::move(socket), spec_.key.attempt).Send(message));
  return FlushRequest();
}

Result<ByteView> StreamInput::Peek() {
  if (request_) SL_TRY(FlushRequest());
  if (payload_.empty() && socket_) SL_TRY(ReceiveFrame());
  if (payload_.empty()) return ByteView();
  return payload_.first(allowance_.Available(payload_.size()));
}

void StreamInput::Consume(size_t bytes) {
  allowance_.Spend(bytes);
  payload_ = payload_.subspan(bytes);
}

void StreamInput::Await(Stall& stall) const {
  if (allowance_.Await(stall)) return;
  stall.waiting_for = spec_.peer;
  if (request_) request_->Await(stall.waits);
  if (socket_) socket_->AwaitRead(stall.waits);
}

Status StreamInput::FlushRequest() {
  SL_TRY(request_->Flush());
  if (request_->flushed()) {
    socket_ = std::move(*request_).TakeSocket();
    request_.reset();
  }
  return {};
}

// A slow stream's frame comes in many packets, and waking for each would be most of its cost.
Status StreamInput::WakeAfter(size_t bytes) {
  // With TLS, the socket's bytes are not the frame's.
  const bool at_once = pool_.tls() || !spec_.is_one_of_many;
  const int mark = static_cast<int>(at_once ? 1 : std::max<size_t>(bytes, 1));
  if (std::exchange(low_water_mark_, mark) == mark ||
      ::setsockopt(socket_->fd(), SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof(mark)) == 0) {
    return {};
  }
  return ErrnoError(ErrorCode::kUnavailable, address_);
}

Status StreamInput::ReceiveFrame() {
  SL_ASSIGN(const std::optional<Frame> frame, reader_.Next(*socket_));
  if (!frame) return WakeAfter(reader_.lacking_bytes());
  SL_TRY(WakeAfter(0));
  if (frame->header != spec_.HeaderAt(arrived_bytes_) || frame->payload.empty() ||
      frame->payload.size() > spec_.total_bytes - arrived_bytes_) {
    return MakeError(ErrorCode::kProtocol,
                     "{} sent a late or stray frame: {} bytes at {} of stream {} in attempt {} of "
                     "plan {:016x}, where offset {} was due",
                     address_, frame->payload.size(), frame->header.offset, frame->header.stream,
                     frame->header.attempt.attempt, frame->header.attempt.plan, arrived_bytes_);
  }
  payload_ = frame->payload;
  arrived_bytes_ += payload_.size();
  received_bytes_ += kFrameHeaderBytes + payload_.size();
  if (arrived_bytes_ == spec_.total_bytes && !reader_.holds_bytes()) {
    pool_.Give(*std::exchange(socket_, std::nullopt));
  }
  return {};
}

}  // namespace stripeline
