#pragma once

#include <deque>
#include <mutex>

#include "wire/coordinator.pb.h"

namespace stripeline::coordinator {

// How the latest repairs went. It is kept in memory only. Safe on any thread.
class History {
 public:
  void Hear(const wire::HeartbeatRequest& heartbeat);
  // Adds the latest records of the group that has this id, or a block with it.
  void Find(int64_t block, wire::StatusReply& reply) const;

 private:
  struct Entry {
    int64_t group_id;
    uint32_t units;
    std::string record;  // Serialized, which takes a third of the memory.
  };

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace stripeline::coordinator
