#pragma once

#include <deque>

#include "volume/messages.h"
#include "volume/system/event_loop.h"
#include "wire/frame_reader.h"

namespace stripeline::volume {

// One connection of volume.proto. It never waits, and lives on its loop's thread.
class Link : public std::enable_shared_from_this<Link> {
 public:
  struct Listener {
    // `call` is 0 for a greeting. An error closes the link.
    std::function<Status(Link& link, uint64_t call, ByteView message)> on_message;
    std::function<void(Link& link, const Error& cause)> on_close;
  };

  Link(EventLoop& loop, Socket socket, size_t max_message_bytes);
  // It stays alive until it is closed.
  void Start(Listener listener);
  void Close(const Error& cause);

  // Returns the length of the frame. Does nothing once the link is closed. With `leisure`, it and
  // all that is unsent are spread over that time, so that they fill no queue on their way.
  size_t Send(uint64_t call, const google::protobuf::MessageLite& message, Millis leisure = {});

  bool is_open() const { return socket_.has_value(); }
  const Socket& socket() const { return *socket_; }
  size_t unsent_bytes() const { return unsent_bytes_; }
  TimePoint last_heard() const { return last_heard_; }

 private:
  Status Flush();
  void FlushOrClose();
  Task<Status> Trickle(std::shared_ptr<Link> self);
  Status Receive();

  EventLoop& loop_;
  std::optional<Socket> socket_;
  const size_t max_message_bytes_;
  FrameReader reader_;
  Listener listener_;
  std::deque<Buffer> unsent_;
  size_t sent_of_first_ = 0;
  size_t unsent_bytes_ = 0;
  size_t held_bytes_ = 0;  // The last of the unsent, which wait for their time.
  TimePoint held_until_;
  bool trickling_ = false;
  TimePoint last_heard_;
};

}  // namespace stripeline::volume
