#pragma once

#include <map>

#include "coding/code.h"
#include "coding/fingerprint.h"

namespace stripeline::volume {

// Whether shards with these digests, by slot, can belong together. Any k can.
bool IsCodeword(const Code& code, const std::map<int, Digest>& digests);

}  // namespace stripeline::volume
