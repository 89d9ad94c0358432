#pragma once

#include <optional>

#include "base/buffer.h"
#include "wire/frame.h"
#include "wire/socket.h"

namespace stripeline {

// Cuts a socket's bytes into checked frames, in place.
class FrameReader {
 public:
  // One system call takes up to `batch_bytes`. The buffer grows past that only for a longer frame,
  // and only as that frame really arrives.
  FrameReader(size_t batch_bytes, size_t max_payload_bytes)
      : batch_bytes_(batch_bytes), max_payload_bytes_(max_payload_bytes) {}

  void Limit(size_t max_payload_bytes) { max_payload_bytes_ = max_payload_bytes; }

  // The next frame, or nothing if it has not all arrived. Its payload lasts until the next call.
  Result<std::optional<Frame>> Next(const Socket& socket);

  // Whether it holds bytes that it has not returned.
  bool holds_bytes() const { return begin_ != end_; }
  // After Next gave nothing: how many more must arrive at the least.
  size_t lacking_bytes() const;
  size_t buffer_bytes() const { return buffer_.size(); }

 private:
  void MakeRoom(size_t frame_bytes);

  size_t batch_bytes_;
  size_t max_payload_bytes_;
  Buffer buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace stripeline
