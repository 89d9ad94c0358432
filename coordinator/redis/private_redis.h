#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/metrics.h"
#include "coordinator/redis/child_process.h"
#include "coordinator/redis/redis_connection.h"
#include "coordinator/ticker.h"

namespace stripeline::coordinator {

// A redis-server that listens only on a Unix socket in `state_dir`. It is restarted whenever it
// ends, and stopped with this object.
class PrivateRedis {
 public:
  // Returns once the program runs, which is before it answers. kBusy if another coordinator has
  // `state_dir`.
  static Result<std::unique_ptr<PrivateRedis>> Start(const std::string& program,
                                                     const std::string& state_dir,
                                                     Metrics& metrics);

  RedisEndpoint endpoint() const;

 private:
  PrivateRedis(std::string program, std::string state_dir, Fd lock, Metrics& metrics);

  std::string PathOf(std::string_view file) const;
  void Supervise();
  Status Launch();
  void ScheduleRestart(std::string_view cause);
  void Stop();

  const std::string program_;
  const std::string state_dir_;
  const Fd lock_;
  Metrics& metrics_;

  // Only the ticker's thread uses these. It starts the child too, which would die with any other.
  std::unique_ptr<ChildProcess> child_;
  std::optional<std::promise<Status>> first_launch_{std::in_place};
  TimePoint launched_;
  TimePoint next_launch_;
  Millis restart_delay_{0};

  std::optional<Ticker> ticker_;
};

}  // namespace stripeline::coordinator
