// base/crc.h's CRC32C for libstripeline, which cannot carry ISA-L: Debian has no static one.
#pragma once

#include "base/bytes.h"

namespace stripeline::client {

uint32_t PortableCrc32c(ByteView bytes, uint32_t crc);
// What that falls back on, for processors without the instruction.
uint32_t Crc32cByTables(ByteView bytes, uint32_t crc);

}  // namespace stripeline::client
