#pragma once

#include "coordinator/links/inference.h"
#include "wire/links.pb.h"

namespace stripeline::coordinator {

// Every entry of `map`, which includes those of `fixed`, with the typical rates first.
wire::LinkReport ReportRates(const LinkMap& map, const LinkMap& fixed, const Members& members);

}  // namespace stripeline::coordinator
