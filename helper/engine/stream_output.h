#pragma once

#include <memory>
#include <optional>

#include "base/buffer.h"
#include "helper/engine/bandwidth.h"
#include "helper/engine/port.h"
#include "helper/engine/send_window.h"
#include "helper/engine/stream_spec.h"

namespace stripeline {

// Sends a stream as data frames. The step computes straight into the frame that is to leave.
class StreamOutput final : public OutputPort {
 public:
  // Puts the stream on offer for as long as the port lives.
  static Result<std::unique_ptr<StreamOutput>> Offer(StreamSpec spec, StreamExchange& exchange,
                                                     BandwidthCap& cap,
                                                     std::shared_ptr<Waker> waker);
  ~StreamOutput() override { exchange_.Withdraw(spec_.key); }

  Result<MutableByteView> Room() override;
  void Put(ByteView bytes) override;
  Result<bool> Flush() override;
  void Await(Stall& stall) const override;
  void AwaitFlush(Stall& stall) const override;
  Blame blame() const override { return {.peer = spec_.peer}; }

  const std::string& peer() const { return spec_.peer; }
  uint64_t framed_bytes() const { return framed_bytes_; }
  // With headers.
  uint64_t sent_bytes() const { return sent_bytes_; }

 private:
  StreamOutput(StreamSpec spec, StreamExchange& exchange, BandwidthCap& cap);

  size_t OpenFrameCapacity() const;
  uint8_t* OpenFrameEnd() const;
  void SealOpenFrame();

  const StreamSpec spec_;
  StreamExchange& exchange_;
  Allowance allowance_;
  std::optional<Socket> socket_;
  std::optional<WideWindow> narrowed_from_;

  // Sealed frames lie in [unsent_begin_, sealed_end_), and the open frame follows them.
  Buffer buffer_;
  size_t unsent_begin_ = 0;
  size_t sealed_end_ = 0;
  size_t open_payload_bytes_ = 0;
  bool refused_room_ = false;

  uint64_t framed_bytes_ = 0;
  uint64_t sent_bytes_ = 0;
};

}  // namespace stripeline
