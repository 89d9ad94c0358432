#include "cli/common/parallel.h"

#include <atomic>

#include "base/thread_group.h"

namespace stripeline::cli {
namespace {

constexpr size_t kMaxThreads = 32;

}  // namespace

std::vector<Status> InParallel(size_t count, const std::function<Status(size_t)>& job) {
  std::vector<Status> outcomes(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) outcomes[i] = job(i);
  };
  ThreadGroup threads(kMaxThreads);
  for (size_t working = 1; working < std::min(count, kMaxThreads); ++working) {
    if (!threads.Start(work).ok()) break;
  }
  work();
  threads.Join();
  return outcomes;
}

}  // namespace stripeline::cli
