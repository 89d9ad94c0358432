#pragma once

#include <optional>

#include "client/reads/messages.h"
#include "wire/frame_reader.h"

namespace stripeline::client {

// One call of read.proto on one connection.
class Call {
 public:
  struct Patience {
    Millis silence;
    TimePoint deadline;
  };

  // The answer's data goes to `out`, of which no more than written_bytes() is ever touched.
  Call(const Socket& socket, MutableByteView out);

  // Returns the last reply. Unless that has an error, `out` is full and has passed its check.
  // An error in place of a reply means that the helper has not answered as one should.
  Result<ReadReply> Run(const std::string& message, const Patience& patience);

  size_t written_bytes() const { return written_bytes_; }
  // Whether any reply said so.
  bool disputed() const { return disputed_; }
  bool leaves_socket_clean() const { return !reader_.holds_bytes(); }

 private:
  Result<std::optional<ReadReply>> Take(const Frame& frame);
  Status TakeData(const Frame& frame);

  const Socket& socket_;
  const MutableByteView out_;
  const uint64_t number_;
  FrameReader reader_;
  uint32_t attempt_ = 0;
  size_t attempt_bytes_ = 0;
  size_t written_bytes_ = 0;
  bool disputed_ = false;
};

}  // namespace stripeline::client
