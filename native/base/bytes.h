// Byte views, sizes, and the big-endian integers of every stored and sent format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace stripeline {

using ByteView = std::span<const uint8_t>;
using MutableByteView = std::span<uint8_t>;

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

inline ByteView AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

template <typename Unsigned>
void StoreBigEndian(uint8_t* out, Unsigned value) {
  for (size_t i = 0; i < sizeof(Unsigned); ++i) {
    out[i] = static_cast<uint8_t>(value >> (8 * (sizeof(Unsigned) - 1 - i)));
  }
}

template <typename Unsigned>
Unsigned LoadBigEndian(const uint8_t* in) {
  Unsigned value = 0;
  for (size_t i = 0; i < sizeof(Unsigned); ++i) {
    value = static_cast<Unsigned>((value << 8) | in[i]);
  }
  return value;
}

}  // namespace stripeline
