#pragma once

#include <optional>
#include <vector>

#include "wire/frame.h"
#include "wire/read.pb.h"
#include "wire/socket.h"

namespace stripeline {

// The answer to one call. It keeps what the client has not yet taken, so that a slow client
// holds up no other node. An error means that the client is gone.
class ClientStream {
 public:
  ClientStream(Socket socket, AttemptId call) : socket_(std::move(socket)), call_(call) {}

  // These never wait.
  Status SendData(uint32_t attempt, uint64_t offset, ByteView bytes);
  Status Send(const wire::ReadReply& reply);
  // Sends `reply` only if the client would otherwise have heard nothing for a while.
  Status KeepInTouch(const wire::ReadReply& reply);

  // Sends the last reply, and gives the connection back once the client has taken everything, if it
  // does so in time. After an error it must connect again, which the server paces.
  std::optional<Socket> Finish(const wire::ReadReply& reply, TimePoint deadline) &&;

 private:
  Status Queue(const FrameHeader& header, ByteView payload);
  Status Flush();

  Socket socket_;
  const AttemptId call_;
  std::vector<uint8_t> frames_;
  size_t sent_bytes_ = 0;
  TimePoint last_queued_ = Clock::now();
};

}  // namespace stripeline
