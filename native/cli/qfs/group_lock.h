#pragma once

#include <memory>
#include <optional>

#include "cli/qfs/heartbeat.h"
#include "cli/qfs/strides.h"

namespace stripeline::cli {

// The directory of qfs/saved_name.h: one writer's right to a group, and the strides that it saved.
// They count once they are renamed. A directory goes only when empty, so nobody who takes over can
// remove strides that he has not seen. Destroying this object leaves the directory.
class GroupLock {
 public:
  // kAlreadyExists if the group has one.
  static Result<GroupLock> Take(qfs::Metaserver& metaserver, const std::string& path, int replicas);
  // Shuts out a writer that has not yet saved. One that has may go on, with the same bytes.
  static Result<GroupLock> TakeOver(qfs::Metaserver& metaserver, const std::string& path);

  bool has_strides() const { return !strides_.empty(); }
  // When it returns, they are on the disks of all replicas.
  Status Save(const Strides& strides);
  Result<Strides> Load();
  // kCancelled once someone else has finished these strides.
  Status CheckStridesStand();
  Status Release();

 private:
  GroupLock(qfs::Metaserver& metaserver, std::string path);

  qfs::Metaserver& metaserver_;
  std::string path_;
  std::unique_ptr<Heartbeat> heartbeat_;
  std::string draft_;
  int64_t draft_id_ = 0;
  int replicas_ = 0;
  std::string strides_;
};

}  // namespace stripeline::cli
