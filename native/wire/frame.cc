#include "wire/frame.h"

#include "base/crc.h"
#include "base/version.h"

namespace stripeline {
namespace {

constexpr size_t kKindAt = 1;
constexpr size_t kZeroAt = 2;
constexpr size_t kLengthAt = 4;
constexpr size_t kPlanAt = 8;
constexpr size_t kAttemptAt = 16;
constexpr size_t kStreamAt = 20;
constexpr size_t kOffsetAt = 24;
constexpr size_t kCrcAt = 32;

uint32_t CrcOf(ByteView frame) {
  return Crc32c(frame.subspan(kFrameHeaderBytes), Crc32c(frame.first(kCrcAt)));
}

}  // namespace

void SealFrame(const FrameHeader& header, MutableByteView frame) {
  frame[0] = kProtocolVersion;
  frame[kKindAt] = static_cast<uint8_t>(header.kind);
  StoreBigEndian<uint16_t>(&frame[kZeroAt], 0);
  StoreBigEndian<uint32_t>(&frame[kLengthAt], frame.size() - kFrameHeaderBytes);
  StoreBigEndian(&frame[kPlanAt], header.attempt.plan);
  StoreBigEndian(&frame[kAttemptAt], header.attempt.attempt);
  StoreBigEndian(&frame[kStreamAt], header.stream);
  StoreBigEndian(&frame[kOffsetAt], header.offset);
  StoreBigEndian(&frame[kCrcAt], CrcOf(frame));
}

Result<size_t> FrameBytes(const uint8_t* header, size_t max_payload_bytes) {
  if (header[0] != kProtocolVersion) {
    return MakeError(ErrorCode::kProtocol,
                     "a frame has version {}, not {}; is the peer a Stripeline helper?", header[0],
                     kProtocolVersion);
  }
  const auto kind = static_cast<FrameHeader::Kind>(header[kKindAt]);
  if (kind != FrameHeader::Kind::kControl && kind != FrameHeader::Kind::kData) {
    return MakeError(ErrorCode::kProtocol, "a frame has the unknown kind {}", header[kKindAt]);
  }
  const auto payload_bytes = LoadBigEndian<uint32_t>(header + kLengthAt);
  if (payload_bytes > max_payload_bytes) {
    return MakeError(ErrorCode::kProtocol, "a frame of {} bytes is over the limit of {}",
                     payload_bytes, max_payload_bytes);
  }
  return kFrameHeaderBytes + payload_bytes;
}

Result<Frame> OpenFrame(ByteView frame) {
  if (LoadBigEndian<uint32_t>(&frame[kCrcAt]) != CrcOf(frame)) {
    return MakeError(ErrorCode::kProtocol, "a frame fails its CRC; the network damaged it");
  }
  const FrameHeader header{
      .kind = static_cast<FrameHeader::Kind>(frame[kKindAt]),
      .attempt = {LoadBigEndian<uint64_t>(&frame[kPlanAt]),
                  LoadBigEndian<uint32_t>(&frame[kAttemptAt])},
      .stream = LoadBigEndian<uint32_t>(&frame[kStreamAt]),
      .offset = LoadBigEndian<uint64_t>(&frame[kOffsetAt]),
  };
  return Frame{header, frame.subspan(kFrameHeaderBytes)};
}

}  // namespace stripeline
