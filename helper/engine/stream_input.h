#pragma once

#include <optional>
#include <string>

#include "helper/engine/bandwidth.h"
#include "helper/engine/port.h"
#include "helper/engine/stream_spec.h"
#include "wire/connection_pool.h"
#include "wire/control_channel.h"

namespace stripeline {

// Pulls a stream from its sender, and accepts only this attempt's frames, in order.
class StreamInput final : public InputPort {
 public:
  StreamInput(StreamSpec spec, std::string address, ConnectionPool& pool, BandwidthCap& cap);

  // Asks for the stream, which its sender must have on offer by now. Before any other call.
  Status Connect();

  Result<ByteView> Peek() override;
  void Consume(size_t bytes) override;
  void Await(Stall& stall) const override;
  Blame blame() const override { return {.peer = spec_.peer}; }

  bool done() const { return arrived_bytes_ == spec_.total_bytes && payload_.empty(); }
  // With headers.
  uint64_t received_bytes() const { return received_bytes_; }

 private:
  Status FlushRequest();
  Status WakeAfter(size_t bytes);
  Status ReceiveFrame();

  const StreamSpec spec_;
  const std::string address_;
  ConnectionPool& pool_;
  Allowance allowance_;
  std::optional<ControlChannel> request_;  // Has the socket until the request has left.
  std::optional<Socket> socket_;
  FrameReader reader_;
  int low_water_mark_ = 1;
  ByteView payload_;
  uint64_t arrived_bytes_ = 0;
  uint64_t received_bytes_ = 0;
};

}  // namespace stripeline
