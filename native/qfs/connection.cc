#include "qfs/connection.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/buffer.h"
#include "qfs/framer.h"

namespace stripeline::qfs {
namespace {

constexpr int kClientProtocol = 116;
constexpr uint64_t kMaxBodyBytes = 16 * kMiB;

// Lower ones are Linux's.
enum OwnErrno : uint16_t {
  kBadVersion = 1000,
  kLeaseExpired,
  kBadChecksum,
  kNoReplica,
  kServerBusy
};

ErrorCode CodeOfErrno(int64_t number) {
  switch (number) {
    case ENOENT:
    case EBADF:
    case kBadVersion:
      return ErrorCode::kNotFound;
    case EEXIST:
      return ErrorCode::kAlreadyExists;
    case EAGAIN:
    case EBUSY:
    case kLeaseExpired:
    case kServerBusy:
      return ErrorCode::kBusy;
    case kNoReplica:
      return ErrorCode::kUnrecoverable;
    case kBadChecksum:
      return ErrorCode::kCorrupt;
    case EPERM:
      return ErrorCode::kTokenMissing;
    case EACCES:
      return ErrorCode::kWrongRole;
    default:
      return ErrorCode::kInvalidArgument;
  }
}

}  // namespace

Result<Connection::Reply> Connection::Call(Message request, ByteView body) {
  request.Add(kSequence, ++sequence_)
      .Add("Version", "KFS/1.0")
      .Add("Client-Protocol-Version", kClientProtocol)
      .Add("UserId", as_root_ ? 0 : ::geteuid())
      .Add("GroupId", as_root_ ? 0 : ::getegid());
  Result<Reply> reply = Exchange(request, body);
  if (!reply.ok()) {
    socket_.reset();
    return reply;
  }
  const std::optional<int64_t> status = reply->head.Number(kStatus);
  if (!status || *status < -UINT16_MAX) return Malformed(request.name());
  if (*status >= 0) return reply;
  const std::string standard = std::generic_category().message(static_cast<int>(-*status));
  return MakeError(CodeOfErrno(-*status), "{} refuses {}: {:.200} ({})", server_.ToString(),
                   request.name(), reply->head.Text("Status-message").value_or(standard), *status);
}

Error Connection::Malformed(std::string_view call) const {
  return MakeError(ErrorCode::kProtocol, "{} does not answer {} as QFS does; check the port",
                   server_.ToString(), call);
}

Result<Connection::Reply> Connection::Exchange(const Message& request, ByteView body) {
  const TimePoint deadline = Clock::now() + patience_;
  if (!socket_ || !socket_->IsQuiet()) {
    SL_ASSIGN(socket_, Socket::Dial(server_));
  }
  SL_TRY(WriteAll(*socket_, AsBytes(request.head()), deadline));
  if (!body.empty()) SL_TRY(WriteAll(*socket_, body, deadline));

  const Buffer room(64 * kKiB);
  Framer framer;
  std::optional<Reply> reply;
  ByteView input;
  while (!reply || framer.body_bytes_left() > 0) {
    if (input.empty()) {
      SL_ASSIGN(input, ReadSome(*socket_, room.View(0, room.size()), deadline));
    }
    std::optional<Framer::Piece> piece = framer.Next(input);
    if (framer.has_given_up() || framer.body_bytes_left() > kMaxBodyBytes) {
      return Malformed(request.name());
    }
    if (piece && piece->head) {
      reply = Reply{*std::move(piece->head)};
    } else if (piece) {
      reply->body.insert(reply->body.end(), piece->bytes.begin(), piece->bytes.end());
    }
  }
  if (!input.empty() || reply->head.Number(kSequence) != sequence_)
    return Malformed(request.name());
  return *std::move(reply);
}

}  // namespace stripeline::qfs
