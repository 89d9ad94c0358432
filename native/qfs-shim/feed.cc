#include "qfs-shim/feed.h"

#include <array>

#include "qfs/chunkserver.h"

namespace stripeline::qfs {
namespace {

// A chunkserver asks for 1 MiB at a time. The rest rides out its disk's pauses.
constexpr uint64_t kMaxAheadBytes = 8 * kMiB;
constexpr Millis kReaderPatience = std::chrono::seconds(60);

Error Unexpected(const Message& request) {
  return MakeError(ErrorCode::kProtocol, "the chunkserver's {:.40} is out of turn", request.name());
}

}  // namespace

Result<Feed> Feed::Open(const std::string& host, int64_t chunk, uint64_t bytes, Socket stream) {
  SL_ASSIGN(Listener listener, Listener::Open({host, 0}));
  return Feed(std::move(listener), chunk, bytes, std::move(stream));
}

Status Feed::Advance(WaitSet& waits) {
  if (served_bytes_ == bytes_) return {};
  SL_TRY(TakeBytes());
  if (!reader_) {
    SL_ASSIGN(reader_, listener_.Accept());
  }
  if (reader_ && !request_) SL_TRY(TakeRequest());
  if (request_) SL_TRY(Answer(Message(*request_)));

  if (WantsBytes()) stream_.AwaitRead(waits);
  if (!reader_) waits.Readable(listener_.fd());
  if (reader_ && !request_) reader_->AwaitRead(waits);
  return {};
}

bool Feed::WantsBytes() const {
  return ahead_.size() < std::min(kMaxAheadBytes, bytes_ - served_bytes_);
}

Status Feed::TakeBytes() {
  std::array<uint8_t, 64 * kKiB> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (WantsBytes()) {
    SL_ASSIGN(const size_t count, stream_.Read(room));
    if (count == 0) break;
    ahead_.insert(ahead_.end(), room.begin(), room.begin() + count);
  }
  return {};
}

Status Feed::TakeRequest() {
  std::array<uint8_t, 4 * kKiB> room{};
  SL_ASSIGN(const size_t count, reader_.value().Read(room));
  ByteView input(room.data(), count);
  std::optional<Framer::Piece> piece = framer_.Next(input);
  if (!piece) return {};
  if (!piece->head || framer_.body_bytes_left() > 0 || !input.empty()) {
    return MakeError(ErrorCode::kProtocol, "the chunkserver does not ask for one thing at a time");
  }
  request_ = std::move(piece->head);
  return {};
}

Status Feed::Answer(const Message& request) {
  if (request.Number(kChunkId) != chunk_) return Unexpected(request);
  if (request.name() == "READ") return AnswerRead(request);
  if (request.name() != "GET_CHUNK_METADATA") return Unexpected(request);
  // The metaserver takes a recovered chunk only in version 0, and then sets its own.
  return Reply(Message::ReplyTo(request, 0)
                   .Add(kChunkId, chunk_)
                   .Add(kChunkVersion, 0)
                   .Add({"Size", "S"}, static_cast<int64_t>(bytes_))
                   .Add(kBodyBytes, 0),
               {});
}

Status Feed::AnswerRead(const Message& request) {
  const uint64_t count =
      std::min<uint64_t>(request.Number({"Num-bytes", "B"}).value_or(0), bytes_ - served_bytes_);
  if (request.Number({"Offset", "O"}) != served_bytes_ || count == 0 || count > kMaxAheadBytes) {
    return Unexpected(request);
  }
  if (ahead_.size() < count || (served_bytes_ + count == bytes_ && !released_)) return {};

  const ByteView body(ahead_.data(), count);
  const std::vector<uint32_t> checksums = ChecksumsOfRead(body);
  Message reply = Message::ReplyTo(request, 0);
  std::string list;
  for (const uint32_t checksum : checksums)
    list += (list.empty() ? "" : " ") + reply.Format(checksum);
  reply.Add({"Checksum-entries", "KC"}, std::ssize(checksums))
      .Add({"Checksums", "K"}, list)
      .Add(kBodyBytes, std::ssize(body));
  SL_TRY(Reply(reply, body));
  ahead_.erase(ahead_.begin(), ahead_.begin() + std::ssize(body));
  served_bytes_ += count;
  return {};
}

Status Feed::Reply(const Message& head, ByteView body) {
  const TimePoint deadline = Clock::now() + kReaderPatience;
  request_.reset();
  SL_TRY(WriteAll(reader_.value(), AsBytes(head.head()), deadline));
  return body.empty() ? Status() : WriteAll(reader_.value(), body, deadline);
}

}  // namespace stripeline::qfs
