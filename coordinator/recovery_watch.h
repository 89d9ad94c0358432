#pragma once

#include "coordinator/cluster.h"

namespace stripeline::coordinator {

// Follows what the NameNode knows, through one DataNode's plugin. Safe on any thread.
class RecoveryWatch {
 public:
  explicit RecoveryWatch(Cluster& /*cluster*/) {}

  void Hear(const wire::HeartbeatRequest& /*heartbeat*/, wire::HeartbeatReply& /*reply*/) {}
  void Describe(const wire::StatusRequest& /*request*/, wire::StatusReply& /*reply*/) {}
};

}  // namespace stripeline::coordinator
