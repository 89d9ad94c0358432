#include "wire/frame_reader.h"

#include <algorithm>
#include <cstring>

namespace stripeline {
namespace {

Status CheckNotTls(uint8_t first_byte, const Socket& socket) {
  if (first_byte == kTlsAlert[0]) {
    return MakeError(ErrorCode::kCertificateMissing, "{} requires TLS; give this side its CA",
                     socket.peer());
  }
  if (first_byte != kTlsHandshakeRecord) return {};
  return MakeError(ErrorCode::kProtocol, "{} uses TLS, and this side does not; set tls_ca",
                   socket.peer());
}

}  // namespace

Result<std::optional<Frame>> FrameReader::Next(const Socket& socket) {
  while (true) {
    size_t frame_bytes = kFrameHeaderBytes;
    if (holds_bytes()) SL_TRY(CheckNotTls(buffer_.data()[begin_], socket));
    if (end_ - begin_ >= kFrameHeaderBytes) {
      SL_ASSIGN(frame_bytes, FrameBytes(buffer_.data() + begin_, max_payload_bytes_));
      if (end_ - begin_ >= frame_bytes) {
        SL_ASSIGN(const Frame frame, OpenFrame(buffer_.View(begin_, frame_bytes)));
        begin_ += frame_bytes;
        return std::optional(frame);
      }
    }
    MakeRoom(frame_bytes);
    SL_ASSIGN(const size_t count, socket.Read(buffer_.View(end_, buffer_.size() - end_)));
    if (count == 0) return std::optional<Frame>();
    end_ += count;
  }
}

size_t FrameReader::lacking_bytes() const {
  if (end_ - begin_ < kFrameHeaderBytes) return 1;
  return *FrameBytes(buffer_.data() + begin_, max_payload_bytes_) - (end_ - begin_);
}

void FrameReader::MakeRoom(size_t frame_bytes) {
  const size_t held = end_ - begin_;
  if (held == buffer_.size()) {
    Buffer larger(std::max(batch_bytes_, std::min(2 * held, frame_bytes)));
    std::copy_n(buffer_.data(), held, larger.data());
    buffer_ = std::move(larger);
  } else if (held < kFrameHeaderBytes || begin_ + frame_bytes > buffer_.size()) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, held);
    begin_ = 0;
    end_ = held;
  }
}

}  // namespace stripeline
