#include "base/crc.h"

#include "client/reads/portable_crc.h"

namespace stripeline {

uint32_t Crc32c(ByteView bytes, uint32_t crc) { return client::PortableCrc32c(bytes, crc); }

}  // namespace stripeline
