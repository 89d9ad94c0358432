#pragma once

#include <algorithm>
#include <string>

#include "helper/engine/stream_exchange.h"

namespace stripeline {

// One end's view of a stream between two helpers. It has a connection to itself, so TCP's flow
// control is per stream.
struct StreamSpec {
  StreamKey key;
  std::string peer;  // The node at the other end, or "" for the driver.
  uint64_t total_bytes = 0;
  size_t slice_bytes = 0;
  bool takes_turns = false;     // It carries one of several interleaved parts. For the sender only.
  bool serves_client = false;   // Likewise.
  bool is_one_of_many = false;  // So it is slow, and its receiver wakes only for whole frames.

  FrameHeader HeaderAt(uint64_t offset) const {
    return {FrameHeader::Kind::kData, key.attempt, key.id, offset};
  }

  // Room for whole frames: as many as one system call should move, and at least one.
  size_t BufferBytes() const {
    const size_t payload_bytes = std::clamp<uint64_t>(total_bytes, 1, slice_bytes);
    const size_t frames = std::min<uint64_t>(128 * kKiB, total_bytes) / payload_bytes;
    return std::max<size_t>(frames, 1) * (kFrameHeaderBytes + payload_bytes);
  }
};

}  // namespace stripeline
