#include "volume/host.h"

#include "base/log.h"

namespace stripeline::volume {

Task<Status> Host::RunOrFail(Disk::Lane lane, std::function<Status()> job) {
  SL_CO_TRY(failure);
  const Status outcome = co_await disk.Run(lane, std::move(job));
  if (!outcome.ok() && failure.ok()) {
    failure = outcome.error().Within("see to this helper's disk, and restart it");
    Log(LogLevel::kError, "no longer serving volumes: {}", failure.error().message);
  }
  co_return failure;
}

}  // namespace stripeline::volume
