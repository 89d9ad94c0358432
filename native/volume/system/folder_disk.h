#pragma once

#include <set>

#include "volume/host.h"
#include "volume/system/event_loop.h"

namespace stripeline::volume {

// A folder of the local file system, which exists.
class FolderDisk final : public Disk {
 public:
  FolderDisk(EventLoop& loop, std::string folder)
      : loop_(loop), folder_(std::move(folder)), others_(loop.executor(), 8) {}

  Result<std::unique_ptr<File>> Create(const std::string& name) override;
  Result<std::unique_ptr<File>> Open(const std::string& name) override;
  Result<std::vector<std::string>> List() override;
  Status Remove(const std::string& name) override;
  uint64_t FreeBytes() override;
  Task<Status> Run(Lane lane, std::function<Status()> job) override;
  bool IsHung() override;

 private:
  EventLoop& loop_;
  const std::string folder_;
  Semaphore others_;
  std::multiset<TimePoint> starts_;  // Of the jobs that are running.
};

}  // namespace stripeline::volume
