#pragma once

#include "cli/common/cluster.h"

namespace stripeline::cli {

// `block` is as typed: [pool:]blk_ID[_GENERATION], or the id alone.
int RunExplain(const ClusterArguments& arguments, const std::string& block);

}  // namespace stripeline::cli
