#pragma once

#include "cli/objects/catalogue.h"
#include "cli/objects/layout.h"

namespace stripeline::cli {

// Writes the object to `output`, and returns how many of its data blocks had to be decoded. No byte
// is written before its block has matched the manifest, so a failure leaves a true prefix.
Result<uint64_t> Get(Catalogue& catalogue, const wire::Manifest& manifest, int output);

Status WriteAll(int output, ByteView bytes);

// Says that the blocks of a group other than `sound` are gone for now, and what may help.
Error TooManyLosses(const ObjectGroup& group, const Indices& sound);

}  // namespace stripeline::cli
