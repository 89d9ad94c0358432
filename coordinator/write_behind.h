#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "base/metrics.h"
#include "coordinator/cluster.h"
#include "coordinator/redis_store.h"
#include "coordinator/ticker.h"

namespace stripeline::coordinator {

// Keeps Redis in step with a Cluster, from a thread of its own. On first contact, however late, it
// merges the stored records into the cluster. From then on memory is the truth, and Redis is
// rewritten whole after every failure or wipe. The destructor saves once more.
class WriteBehind {
 public:
  WriteBehind(RedisEndpoint endpoint, Cluster& cluster, Metrics& metrics);

  // Waits until Redis is in step, or for `patience`. It fails only if Redis holds records that this
  // coordinator must not touch.
  Status AwaitFirstContact(Millis patience);

  // Whether the last round with Redis succeeded. Safe on any thread.
  bool connected() const { return connected_; }

 private:
  void Tick();
  Status Synchronize();
  void LogFailure(const Error& error);

  const RedisEndpoint endpoint_;
  Cluster& cluster_;
  Metrics& metrics_;

  // Only the ticker's thread uses these.
  const TimePoint started_ = Clock::now();
  std::optional<RedisStore> store_;
  bool restored_ = false;
  std::optional<ErrorCode> logged_failure_;

  std::atomic<bool> connected_ = false;
  std::mutex mutex_;
  std::condition_variable contacted_;
  std::optional<Status> first_contact_;

  Ticker ticker_;  // Last, so that it starts after the rest and stops before them.
};

}  // namespace stripeline::coordinator
