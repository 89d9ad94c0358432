#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "base/metrics.h"
#include "coordinator/redis/redis_store.h"
#include "coordinator/seat.h"
#include "coordinator/ticker.h"

namespace stripeline::coordinator {

// Contends for the lease in Redis, from a thread of its own, and keeps Redis in step with the
// seat's office while it has that. On taking the lease, however late, it merges the stored records
// into the office. From then on memory is the truth, and Redis is rewritten whole after every
// failure or wipe. The destructor saves once more, and gives the lease up.
class WriteBehind {
 public:
  static constexpr Millis kLease{4000};

  // `name` is the same after a restart, and differs from other coordinators'.
  WriteBehind(RedisEndpoint endpoint, std::string name, Seat& seat, Metrics& metrics);

  // Waits until Redis is in step or shows another coordinator, or for `patience`. It fails only if
  // Redis holds records that this coordinator must not touch.
  Status AwaitFirstContact(Millis patience);

  // Whether the last round with Redis succeeded. Safe on any thread.
  bool connected() const { return connected_; }

 private:
  void Tick(bool last);
  Status Synchronize(bool last);
  // Takes the lease if it is free, and otherwise stands by.
  Status Contend(RedisStore& store, const RedisStore::Survey& found);
  Status SaveChanges(RedisStore& store, const Seat::Tenure& tenure, bool last);
  void LogFailure(const Error& error);

  const RedisEndpoint endpoint_;
  const std::string name_;
  Seat& seat_;
  Metrics& metrics_;

  // Only the ticker's thread uses these.
  const TimePoint started_ = Clock::now();
  std::optional<RedisStore> store_;
  std::optional<uint64_t> own_term_;  // Its last, or 0. Nothing until it has contended.
  TimePoint may_claim_at_;
  bool saves_whole_ = true;
  std::optional<ErrorCode> logged_failure_;

  std::atomic<bool> connected_ = false;
  std::mutex mutex_;
  std::condition_variable contacted_;
  std::optional<Status> first_contact_;

  Ticker ticker_;  // Last, so that it starts after the rest and stops before them.
};

}  // namespace stripeline::coordinator
