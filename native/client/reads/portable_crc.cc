#include "client/reads/portable_crc.h"

#include <array>
#include <cstring>

#if defined(__x86_64__)
#include <nmmintrin.h>
#endif

namespace stripeline::client {
namespace {

constexpr uint32_t kReflectedPolynomial = 0x82f63b78;

// Table t gives the CRC of a byte that t zeros follow.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kReflectedPolynomial);
      table[byte] = crc;
    }
  }
  return tables;
}();

#if defined(__x86_64__)
__attribute__((target("sse4.2"))) uint32_t ByInstruction(ByteView bytes, uint32_t crc) {
  uint64_t state = ~crc;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    state = _mm_crc32_u64(state, word);
  }
  return Crc32cByTables(bytes, ~static_cast<uint32_t>(state));
}
#endif

}  // namespace

uint32_t Crc32cByTables(ByteView bytes, uint32_t crc) {
  crc = ~crc;
  for (; bytes.size() >= kTables.size(); bytes = bytes.subspan(kTables.size())) {
    uint32_t next = 0;
    for (size_t i = 0; i < kTables.size(); ++i, crc >>= 8) {
      next ^= kTables[kTables.size() - 1 - i][(crc ^ bytes[i]) & 0xff];
    }
    crc = next;
  }
  for (const uint8_t byte : bytes) crc = (crc >> 8) ^ kTables[0][(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t PortableCrc32c(ByteView bytes, uint32_t crc) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("sse4.2")) return ByInstruction(bytes, crc);
#endif
  return Crc32cByTables(bytes, crc);
}

}  // namespace stripeline::client
