#pragma once

#include <optional>

#include "cli/objects/catalogue.h"

namespace stripeline::cli {

struct ByteRange {
  uint64_t offset = 0;
  std::optional<uint64_t> bytes;  // To the end, if absent.
};

// Writes a range of the object to `output`, through the C API: only that range is read, or rebuilt.
// kOutOfRange, before anything is written, if it passes the end. Other failures leave a true
// prefix.
Status Cat(Catalogue& catalogue, const wire::Manifest& manifest, const ByteRange& range,
           const TlsFiles& tls, int output);

}  // namespace stripeline::cli
