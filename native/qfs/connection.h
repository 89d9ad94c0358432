#pragma once

#include <optional>
#include <vector>

#include "qfs/message.h"
#include "wire/socket.h"

namespace stripeline::qfs {

// Calls one metaserver or chunkserver, as this process's user and one call at a time. It dials when
// it has to.
class Connection {
 public:
  struct Reply {
    Message head;
    std::vector<uint8_t> body;

    std::string_view text() const {
      return {reinterpret_cast<const char*>(body.data()), body.size()};
    }
  };

  Connection(Address server, Millis patience) : server_(std::move(server)), patience_(patience) {}

  // As a chunkserver does when it recovers a chunk.
  void CallAsRoot() { as_root_ = true; }

  const Address& server() const { return server_; }

  // A negative status becomes an error:
  //   kNotFound, kAlreadyExists
  //   kBusy           it may work in a moment
  //   kUnrecoverable  the chunk has no replica
  //   kCorrupt        a checksum fails
  //   kWrongRole      a mode forbids it
  //   kTokenMissing   QFS wants authentication, or the owner
  //   kInvalidArgument  all others
  // kUnavailable and kTimedOut mean that there was no answer.
  Result<Reply> Call(Message request, ByteView body = {});

  // For a reply that lacks what it should have.
  Error Malformed(std::string_view call) const;

 private:
  Result<Reply> Exchange(const Message& request, ByteView body);

  Address server_;
  Millis patience_;
  std::optional<Socket> socket_;
  int64_t sequence_ = 0;
  bool as_root_ = false;
};

}  // namespace stripeline::qfs
