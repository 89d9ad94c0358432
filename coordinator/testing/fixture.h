#pragma once

#include <functional>
#include <optional>

#include "base/testing/support.h"
#include "coordinator/coordinator.h"
#include "coordinator/testing/messages.h"
#include "coordinator/testing/rpc_client.h"

namespace stripeline::coordinator {

// Whether `condition` comes to hold within a minute.
bool Eventually(const std::function<bool()>& condition);

// The process in `state_dir`/redis.pid, or 0.
pid_t RedisPid(const std::string& state_dir);
// False for a zombie too.
bool IsRunning(pid_t pid);

// Runs a coordinator in this process, on loopback, with a real Redis.
class CoordinatorFixture : public ::testing::Test {
 protected:
  CoordinatorFixture();

  // Stops the coordinator first, if it runs.
  Status Start();
  void Stop();

  // Runs one command in the coordinator's Redis.
  Result<RedisReply> Redis(const RedisCommand& command) const;
  // Whether Redis has the latest of everything sent so far. It registers a helper to find out.
  bool AwaitSaved();

  const TempDir dir_;
  Settings settings_;
  std::unique_ptr<Coordinator> coordinator_;
  std::unique_ptr<RpcClient> client_;

 private:
  int markers_ = 0;
};

}  // namespace stripeline::coordinator
