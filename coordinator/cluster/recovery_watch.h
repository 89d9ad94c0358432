#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "coordinator/cluster/cluster.h"
#include "coordinator/cluster/recovery_progress.h"

namespace stripeline::coordinator {

// Follows what the NameNode knows, through one DataNode's plugin at a time: its racks when a
// DataNode attaches, and its backlog while someone watches. Safe on any thread.
class RecoveryWatch {
 public:
  explicit RecoveryWatch(Cluster& cluster) : cluster_(cluster) {}

  // Takes the answer that `heartbeat` may bear, and may put a query in `reply`.
  void Hear(const wire::HeartbeatRequest& heartbeat, wire::HeartbeatReply& reply,
            TimePoint now = Clock::now());
  // `reply` must have its helpers already.
  void Describe(const wire::StatusRequest& request, wire::StatusReply& reply,
                TimePoint now = Clock::now());

 private:
  // The queries on one subject, of which at most one is open.
  struct Inquiry {
    uint64_t open_id = 0;
    std::string helper;  // Who was asked last.
    TimePoint asked;
    TimePoint ended;
    std::string failure;  // Of the last one that ended.

    bool IsAnsweredBy(const wire::HeartbeatRequest& heartbeat) const;
    bool MayAsk(const std::string& name, Millis pause, TimePoint now) const;
    void End(std::string why_failed, TimePoint now);
    void Expire(TimePoint now);
  };

  void TakeRacks(const wire::NameNodeReport& report, TimePoint now);
  Millis RackPause(const std::string& helper) const;

  Cluster& cluster_;
  std::mutex mutex_;
  Inquiry racks_;
  Inquiry backlog_;
  Millis rack_retry_pause_{0};
  RecoveryProgress progress_;
  TimePoint watched_until_;
};

}  // namespace stripeline::coordinator
