#pragma once

#include <google/protobuf/message_lite.h>

#include <optional>
#include <vector>

#include "base/wait.h"
#include "wire/frame_reader.h"

namespace stripeline {

// The messages of peer.proto for one attempt, over one socket. No call waits.
class ControlChannel {
 public:
  // Without `attempt`, the first message received sets it.
  explicit ControlChannel(Socket socket, std::optional<AttemptId> attempt = std::nullopt);

  // A longer message is then kProtocol. The limit starts at kMaxControlBytes.
  void LimitReceived(size_t bytes) { reader_.Limit(bytes); }

  // Queues `message`, and sends what the socket takes now.
  Status Send(const google::protobuf::MessageLite& message);
  // Sends more of the queue.
  Status Flush();
  bool flushed() const { return unsent_.empty(); }

  // Whether a message had arrived. One of another attempt is kProtocol.
  Result<bool> Receive(google::protobuf::MessageLite& message);

  // Adds what Flush and Receive are waiting for.
  void Await(WaitSet& waits) const;

  AttemptId attempt() const { return attempt_.value_or(AttemptId{}); }
  const Socket& socket() const { return socket_; }
  // Whether part of a message has arrived, or is still to leave.
  bool mid_message() const { return !flushed() || reader_.holds_bytes(); }
  size_t buffer_bytes() const { return reader_.buffer_bytes(); }
  Socket TakeSocket() && { return std::move(socket_); }

 private:
  Socket socket_;
  std::optional<AttemptId> attempt_;
  FrameReader reader_;
  std::vector<uint8_t> unsent_;
};

}  // namespace stripeline
