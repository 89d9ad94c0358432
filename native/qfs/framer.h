#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "qfs/message.h"

namespace stripeline::qfs {

// Cuts one direction of a connection into heads and bodies, and holds no more than one head. At
// bytes that are not an RPC, such as TLS, it gives up for good and hands everything on as it comes.
class Framer {
 public:
  static constexpr size_t kMaxHeadBytes = 64 * kKiB;

  struct Piece {
    std::optional<Message> head;
    ByteView bytes;  // As they came, a head's too. Valid until the next call, while `input` is.
  };

  // Takes bytes off `input`. Nothing if it needs more.
  std::optional<Piece> Next(ByteView& input);

  bool has_given_up() const { return given_up_; }
  // How much of the last head's body is still to come.
  uint64_t body_bytes_left() const { return body_bytes_left_; }

 private:
  Piece TakeHead();

  std::string partial_;
  std::string taken_;
  uint64_t body_bytes_left_ = 0;
  bool given_up_ = false;
};

}  // namespace stripeline::qfs
