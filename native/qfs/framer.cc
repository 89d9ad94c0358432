#include "qfs/framer.h"

#include <algorithm>
#include <utility>

namespace stripeline::qfs {

std::optional<Framer::Piece> Framer::Next(ByteView& input) {
  if (input.empty()) return std::nullopt;
  if (given_up_) return Piece{.bytes = std::exchange(input, {})};
  if (body_bytes_left_ > 0) {
    const ByteView bytes = input.first(std::min<uint64_t>(input.size(), body_bytes_left_));
    input = input.subspan(bytes.size());
    body_bytes_left_ -= bytes.size();
    return Piece{.bytes = bytes};
  }
  while (!input.empty()) {
    const uint8_t byte = input.front();
    input = input.subspan(1);
    partial_.push_back(static_cast<char>(byte));
    const bool is_text = byte >= ' ' || byte == '\r' || byte == '\n' || byte == '\t';
    given_up_ = !is_text || partial_.size() > kMaxHeadBytes;
    if (given_up_ || partial_.ends_with("\r\n\r\n")) return TakeHead();
  }
  return std::nullopt;
}

Framer::Piece Framer::TakeHead() {
  taken_ = std::exchange(partial_, {});
  Piece piece{.bytes = AsBytes(taken_)};
  if (given_up_) return piece;
  Message head(taken_);
  const int64_t body_bytes = head.Text(kBodyBytes) ? head.Number(kBodyBytes).value_or(-1) : 0;
  given_up_ = body_bytes < 0;
  if (given_up_) return piece;
  body_bytes_left_ = body_bytes;
  piece.head = std::move(head);
  return piece;
}

}  // namespace stripeline::qfs
