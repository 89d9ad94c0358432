// The unit of everything that helpers send each other. Big-endian:
//
//   u8 version (1)   u8 kind   u16 zero   u32 payload bytes
//   u64 plan   u32 attempt   u32 stream   u64 offset in the stream
//   u32 CRC32C of the 32 bytes above and the payload
//   payload
#pragma once

#include "base/bytes.h"
#include "base/result.h"

namespace stripeline {

// One run of one plan. A frame from any other is late, and is never used.
struct AttemptId {
  uint64_t plan = 0;
  uint32_t attempt = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const AttemptId&) const = default;
};

struct FrameHeader {
  enum class Kind : uint8_t { kControl = 1, kData = 2 };

  Kind kind = Kind::kControl;
  AttemptId attempt;
  uint32_t stream = 0;
  uint64_t offset = 0;

  bool operator==(const FrameHeader&) const = default;
};

struct Frame {
  FrameHeader header;
  ByteView payload;
};

inline constexpr size_t kFrameHeaderBytes = 36;
inline constexpr size_t kMaxControlBytes = 4 * kMiB;

// Fills in the header of `frame`, whose payload already follows it.
void SealFrame(const FrameHeader& header, MutableByteView frame);

// The whole length of the frame that starts with these kFrameHeaderBytes.
// kProtocol for an unknown version or kind, or a payload over the limit.
Result<size_t> FrameBytes(const uint8_t* header, size_t max_payload_bytes);

// kProtocol if the CRC is wrong.
Result<Frame> OpenFrame(ByteView frame);

}  // namespace stripeline
