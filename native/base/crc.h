// Standard checksums on ISA-L's kernels. Pass an earlier result as `crc` to continue it.
#pragma once

#include "base/bytes.h"

namespace stripeline {

uint32_t Crc32(ByteView bytes, uint32_t crc = 0);
uint32_t Crc32c(ByteView bytes, uint32_t crc = 0);
uint32_t Adler32(ByteView bytes, uint32_t crc = 1);

}  // namespace stripeline
