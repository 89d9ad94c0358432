#include "coordinator/testing/fixture.h"

#include <csignal>

#include "base/text.h"

namespace stripeline::coordinator {

bool Eventually(const std::function<bool()>& condition) {
  const TimePoint deadline = Clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(Millis(20));
  }
  return true;
}

pid_t RedisPid(const std::string& state_dir) {
  const Result<std::string> text = ReadWholeFile(state_dir + "/redis.pid", kKiB);
  return text.ok() ? static_cast<pid_t>(ParseUnsigned(Trimmed(*text)).value_or(0)) : 0;
}

bool IsRunning(pid_t pid) {
  const Result<std::string> stat = ReadWholeFile(fmt::format("/proc/{}/stat", pid), kMiB);
  return stat.ok() && stat->find(") Z ") == std::string::npos;
}

CoordinatorFixture::CoordinatorFixture()
    : settings_{.listen = {"127.0.0.1", 0},
                .redis_server = "redis-server",
                .state_dir = dir_ / "state",
                .helper_timeout = std::chrono::hours(1)} {
  std::signal(SIGPIPE, SIG_IGN);
}

Status CoordinatorFixture::Start() {
  Stop();
  SL_ASSIGN(coordinator_, Coordinator::Start(settings_));
  client_ = std::make_unique<RpcClient>(coordinator_->address());
  return {};
}

void CoordinatorFixture::Stop() {
  client_.reset();
  coordinator_.reset();
}

Result<RedisReply> CoordinatorFixture::Redis(const RedisCommand& command) const {
  const RedisEndpoint endpoint =
      settings_.redis.value_or(RedisEndpoint{.socket_path = settings_.state_dir + "/redis.sock"});
  SL_ASSIGN(RedisConnection connection, RedisConnection::Open(endpoint, Millis(30'000)));
  return connection.Call(command);
}

bool CoordinatorFixture::AwaitSaved() {
  const std::string marker = fmt::format("marker-{}", ++markers_);
  return client_->Send(MakeHeartbeat(marker)).ok() && Eventually([&] {
           const Result<RedisReply> saved = Redis({"HEXISTS", "stripeline:helpers", marker});
           return saved.ok() && saved->number == 1;
         });
}

}  // namespace stripeline::coordinator
