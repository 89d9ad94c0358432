#pragma once

#include <memory>
#include <string>

#include "base/thread_group.h"
#include "helper/peer/session.h"
#include "helper/repair/repair_service.h"

namespace stripeline {

class ObjectShelf;

// Serves the CLI's commands on objects, with a thread for each connection.
class ObjectService {
 public:
  static constexpr size_t kMaxSessions = 256;

  // `plain_dir` is empty if the helper has no plain store. Sessions end once `host` is stopping.
  ObjectService(const std::string& plain_dir, const SessionHost& host, RepairService& repairs);

  // Takes over a connection that began with `object_call`. It does not wait.
  Status Handle(ControlChannel channel, const std::string& object_call);

 private:
  const std::shared_ptr<ObjectShelf> shelf_;
  const SessionHost& host_;
  RepairService& repairs_;
  ThreadGroup admin_sessions_{kMaxSessions};
  ThreadGroup other_sessions_{kMaxSessions};
};

}  // namespace stripeline
