#pragma once

#include <set>

#include "base/crash_point.h"
#include "cli/qfs/group_lock.h"

namespace stripeline::cli {

// Puts saved strides into their group, whatever part of them is there already. Afterwards every
// chunk either has them or is lost for good, so that the group may be decoded again.
class StrideWriter {
 public:
  StrideWriter(qfs::Metaserver& metaserver, GroupLock& lock, qfs::ChunkGroup group,
               const Strides& strides, CrashPoint& crash);

  Status Run();

 private:
  Status WriteOrGiveUp(int index);
  Status WriteOnce(int index);
  Status AwaitAbsentServers();
  // Returns how many chunks can be read, and have the new bytes.
  int ReadBack();
  Status DiscardMissed(int exact);
  bool IsLost(int index) const { return group_.chunks.at(index).servers.empty(); }
  // Fails if another group has taken this one's place.
  Status LookAgain();

  qfs::Metaserver& metaserver_;
  GroupLock& lock_;
  CrashPoint& crash_;
  qfs::ChunkGroup group_;
  const int64_t first_chunk_;
  const uint64_t offset_;
  const std::vector<std::vector<uint8_t>> contents_;
  std::set<int> unconfirmed_;  // Those that may hold other bytes than `contents_`.
  std::set<int> refusing_;
};

}  // namespace stripeline::cli
