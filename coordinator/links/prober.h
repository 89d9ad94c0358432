#pragma once

#include <vector>

#include "base/result.h"
#include "coordinator/links/readings.h"
#include "wire/tls/tls.h"

namespace stripeline::coordinator {

// Has helpers send along all `streams` at once, and gives their total. Each is a pair of addresses.
// It takes a few seconds at most, and fails if any stream does.
Result<Sample> RunProbe(const std::vector<Path>& streams, const TlsPtr& tls);

}  // namespace stripeline::coordinator
