#pragma once

#include <map>

#include "base/file.h"
#include "volume/host.h"

namespace stripeline::fuzz {

// Files in memory, and jobs that run at once. A file that has been resized grows no further.
class MemoryDisk final : public volume::Disk {
 public:
  Result<std::unique_ptr<volume::File>> Create(const std::string& name) override;
  Result<std::unique_ptr<volume::File>> Open(const std::string& name) override;
  Result<std::vector<std::string>> List() override;
  Status Remove(const std::string& name) override;
  uint64_t FreeBytes() override { return kGiB; }
  Task<Status> Run(Lane lane, std::function<Status()> job) override;
  bool IsHung() override { return false; }

  uint64_t SizeOf(const std::string& name) const;

  struct Stored {
    Fd bytes;
    uint64_t limit = kGiB;
  };

 private:
  std::map<std::string, std::shared_ptr<Stored>> files_;
};

}  // namespace stripeline::fuzz
