#include "qfs-shim/link.h"

#include <sys/socket.h>

#include "base/buffer.h"
#include "base/log.h"
#include "qfs/framer.h"

namespace stripeline::qfs {
namespace {

// Longer than either of QFS's servers waits for the other.
constexpr Millis kLinkPatience = std::chrono::minutes(5);

}  // namespace

Error Link::Pump(Side from, const Filter& filter) {
  End& to = from == Side::kChunkserver ? metaserver_ : chunkserver_;
  const Status ended = Copy(EndOf(from).socket, to, filter);
  Close();
  return ended.error();
}

Status Link::Copy(const Socket& from, End& to, const Filter& filter) {
  const Buffer room(64 * kKiB);
  Framer framer;
  std::unique_lock writing(to.writing, std::defer_lock);
  bool passes = true;
  for (ByteView input;;) {
    if (input.empty()) {
      SL_ASSIGN(input, ReadSome(from, room.View(0, room.size()), TimePoint::max()));
    }
    const std::optional<Framer::Piece> piece =
        filter ? framer.Next(input) : Framer::Piece{.bytes = std::exchange(input, {})};
    if (!piece) continue;
    if (framer.has_given_up()) {
      passes = true;
      if (!opaque_.exchange(true)) {
        Log(LogLevel::kWarning, "recovery is left to stock: the link has TLS, or is not QFS's");
      }
    }
    if (piece->head) passes = filter(*piece->head);
    if (!passes) continue;
    if (!writing) writing.lock();
    SL_TRY(WriteAll(to.socket, piece->bytes, Clock::now() + kLinkPatience));
    if (framer.body_bytes_left() == 0) writing.unlock();
  }
}

void Link::Inject(Side to, const Message& message) {
  End& end = EndOf(to);
  const TimePoint deadline = Clock::now() + kLinkPatience;
  const std::unique_lock writing(end.writing, deadline);
  if (!writing || opaque_ || !WriteAll(end.socket, AsBytes(message.head()), deadline).ok()) Close();
}

void Link::Close() const {
  ::shutdown(chunkserver_.socket.fd(), SHUT_RDWR);
  ::shutdown(metaserver_.socket.fd(), SHUT_RDWR);
}

}  // namespace stripeline::qfs
