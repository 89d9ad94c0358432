#pragma once

#include <functional>
#include <vector>

#include "base/result.h"

namespace stripeline::cli {

// Runs job(0) to job(count - 1) on a bounded number of threads, and gives their outcomes.
std::vector<Status> InParallel(size_t count, const std::function<Status(size_t)>& job);

}  // namespace stripeline::cli
