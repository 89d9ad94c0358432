// The Unix socket that local.proto describes.
#pragma once

#include <google/protobuf/message_lite.h>

#include <string>
#include <vector>

#include "base/clock.h"
#include "base/file.h"

namespace stripeline {

// Any number of threads may send, and one may receive.
class LocalChannel {
 public:
  static constexpr size_t kMaxMessageBytes = 128 * kKiB;
  static constexpr size_t kMaxPathBytes = 107;

  static Result<LocalChannel> Connect(const std::string& path);
  // Replaces a socket file that nobody listens on. Only this user and root may connect.
  static Result<Fd> Listen(const std::string& path);
  // Takes the next connection from a readable listener, refusing one from another user.
  static Result<LocalChannel> Accept(const Fd& listener);

  Status Send(const google::protobuf::MessageLite& message, TimePoint deadline,
              const std::vector<int>& descriptors = {}) const;

  // Returns the descriptors that came with the message. kUnavailable once the peer has hung up.
  Result<std::vector<Fd>> Receive(google::protobuf::MessageLite& message, TimePoint deadline);

  // Ends the connection, and every call that waits on it.
  void Shutdown() const;

 private:
  explicit LocalChannel(Fd socket);

  Fd socket_;
  std::vector<uint8_t> packet_;
};

}  // namespace stripeline
