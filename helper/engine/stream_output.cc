#include "helper/engine/stream_output.h"

namespace stripeline {

Result<std::unique_ptr<StreamOutput>> StreamOutput::Offer(StreamSpec spec, StreamExchange& exchange,
                                                          BandwidthCap& cap,
                                                          std::shared_ptr<Waker> waker) {
  SL_TRY(exchange.Offer(spec.key, std::move(waker)));
  return std::unique_ptr<StreamOutput>(new StreamOutput(std::move(spec), exchange, cap));
}

StreamOutput::StreamOutput(StreamSpec spec, StreamExchange& exchange, BandwidthCap& cap)
    : spec_(std::move(spec)), exchange_(exchange), allowance_(cap), buffer_(spec_.BufferBytes()) {}

Result<MutableByteView> StreamOutput::Room() {
  refused_room_ = sealed_end_ + kFrameHeaderBytes + OpenFrameCapacity() > buffer_.size();
  if (refused_room_) return MutableByteView();
  return MutableByteView(OpenFrameEnd(),
                         allowance_.Available(OpenFrameCapacity() - open_payload_bytes_));
}

void StreamOutput::Put(ByteView bytes) {
  CopyUnlessInPlace(bytes, OpenFrameEnd());
  allowance_.Spend(bytes.size());
  open_payload_bytes_ += bytes.size();
  if (open_payload_bytes_ == OpenFrameCapacity()) SealOpenFrame();
}

Result<bool> StreamOutput::Flush() {
  // A part of a slice leaves too: its receiver may need it before this step can get any more.
  if (open_payload_bytes_ > 0) SealOpenFrame();
  if (sealed_end_ == 0) return framed_bytes_ == spec_.total_bytes;
  if (!socket_) {
    socket_ = exchange_.Collect(spec_.key);
    if (!socket_) return false;
    if (spec_.serves_client) StopPacing(*socket_);
    if (spec_.takes_turns) narrowed_from_ = NarrowSendWindow(*socket_);
  }

  SL_ASSIGN(const size_t count,
            socket_->Write(buffer_.View(unsent_begin_, sealed_end_ - unsent_begin_)));
  sent_bytes_ += count;
  unsent_begin_ += count;
  if (unsent_begin_ < sealed_end_) return false;
  unsent_begin_ = sealed_end_ = 0;
  if (framed_bytes_ < spec_.total_bytes) return false;
  if (narrowed_from_) RestoreSendWindow(*socket_, *narrowed_from_);
  exchange_.Recycle(*std::exchange(socket_, std::nullopt));
  return true;
}

void StreamOutput::Await(Stall& stall) const {
  if (!refused_room_) {
    allowance_.Await(stall);
  } else if (sealed_end_ == 0) {
    stall.waits.Until(TimePoint());  // The Flush since then has made the room.
  } else {
    stall.blocked_by = spec_.peer;
  }
}

void StreamOutput::AwaitFlush(Stall& stall) const {
  if (sealed_end_ > 0 && socket_) socket_->AwaitWrite(stall.waits);
}

size_t StreamOutput::OpenFrameCapacity() const {
  return std::min<uint64_t>(spec_.slice_bytes, spec_.total_bytes - framed_bytes_);
}

uint8_t* StreamOutput::OpenFrameEnd() const {
  return buffer_.data() + sealed_end_ + kFrameHeaderBytes + open_payload_bytes_;
}

void StreamOutput::SealOpenFrame() {
  const size_t frame_bytes = kFrameHeaderBytes + open_payload_bytes_;
  SealFrame(spec_.HeaderAt(framed_bytes_), buffer_.View(sealed_end_, frame_bytes));
  sealed_end_ += frame_bytes;
  framed_bytes_ += std::exchange(open_payload_bytes_, 0);
}

}  // namespace stripeline
