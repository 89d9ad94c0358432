#include "base/crc.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace stripeline {

uint32_t Crc32(ByteView bytes, uint32_t crc) {
  return crc32_gzip_refl(crc, bytes.data(), bytes.size());
}

uint32_t Crc32c(ByteView bytes, uint32_t crc) {
  // This kernel takes an int length, and leaves both inversions to its caller.
  crc = ~crc;
  while (!bytes.empty()) {
    const size_t part = std::min<size_t>(bytes.size(), kGiB);
    crc = crc32_iscsi(const_cast<uint8_t*>(bytes.data()), static_cast<int>(part), crc);
    bytes = bytes.subspan(part);
  }
  return ~crc;
}

uint32_t Adler32(ByteView bytes, uint32_t crc) {
  return bytes.empty() ? crc : isal_adler32(crc, bytes.data(), bytes.size());
}

}  // namespace stripeline
