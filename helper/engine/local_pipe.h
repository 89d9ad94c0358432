// A stream between two steps on one node. Both run on one thread.
#pragma once

#include <algorithm>
#include <memory>

#include "base/buffer.h"
#include "helper/engine/port.h"

namespace stripeline {

struct LocalPipe {
  explicit LocalPipe(size_t bytes) : ring(bytes) {}

  // The stretch of the ring from stream offset `begin`, up to `end` or to where the ring wraps.
  MutableByteView Stretch(uint64_t begin, uint64_t end) const {
    const size_t at = begin % ring.size();
    return ring.View(at, std::min<uint64_t>(end - begin, ring.size() - at));
  }

  Buffer ring;
  uint64_t put_bytes = 0;
  uint64_t consumed_bytes = 0;
};

class PipeInput final : public InputPort {
 public:
  explicit PipeInput(std::shared_ptr<LocalPipe> pipe) : pipe_(std::move(pipe)) {}

  Result<ByteView> Peek() override {
    return ByteView(pipe_->Stretch(pipe_->consumed_bytes, pipe_->put_bytes));
  }
  void Consume(size_t bytes) override { pipe_->consumed_bytes += bytes; }

 private:
  std::shared_ptr<LocalPipe> pipe_;
};

class PipeOutput final : public OutputPort {
 public:
  explicit PipeOutput(std::shared_ptr<LocalPipe> pipe) : pipe_(std::move(pipe)) {}

  Result<MutableByteView> Room() override { return Free(); }
  void Put(ByteView bytes) override {
    CopyUnlessInPlace(bytes, Free().data());
    pipe_->put_bytes += bytes.size();
  }
  Result<bool> Flush() override { return true; }

 private:
  MutableByteView Free() const {
    return pipe_->Stretch(pipe_->put_bytes, pipe_->consumed_bytes + pipe_->ring.size());
  }

  std::shared_ptr<LocalPipe> pipe_;
};

}  // namespace stripeline
