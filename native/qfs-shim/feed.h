#pragma once

#include <optional>
#include <vector>

#include "qfs/framer.h"
#include "wire/socket.h"

namespace stripeline::qfs {

// Poses as a chunkserver that has one chunk, whose bytes come from a stream. It serves one
// connection, which must read in order. A chunkserver adopts whatever it is given, so the last READ
// is answered only after Release. Destroying the feed fails the copy.
class Feed {
 public:
  static Result<Feed> Open(const std::string& host, int64_t chunk, uint64_t bytes, Socket stream);

  uint16_t port() const { return listener_.port(); }
  bool is_released() const { return released_; }
  void Release() { released_ = true; }

  // Does all that it can without waiting for input, and adds what it waits for.
  Status Advance(WaitSet& waits);

 private:
  Feed(Listener listener, int64_t chunk, uint64_t bytes, Socket stream)
      : listener_(std::move(listener)), chunk_(chunk), bytes_(bytes), stream_(std::move(stream)) {}

  bool WantsBytes() const;
  Status TakeBytes();
  Status TakeRequest();
  // Leaves `request_` set if it must wait.
  Status Answer(const Message& request);
  Status AnswerRead(const Message& request);
  Status Reply(const Message& head, ByteView body);

  Listener listener_;
  int64_t chunk_;
  uint64_t bytes_;
  Socket stream_;
  std::optional<Socket> reader_;
  Framer framer_;
  std::optional<Message> request_;
  uint64_t served_bytes_ = 0;
  std::vector<uint8_t> ahead_;  // What follows the served bytes.
  bool released_ = false;
};

}  // namespace stripeline::qfs
