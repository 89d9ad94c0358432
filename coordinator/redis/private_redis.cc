#include "coordinator/redis/private_redis.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "base/units.h"

namespace stripeline::coordinator {
namespace {

constexpr const char* kSocketFile = "redis.sock";
constexpr const char* kPidFile = "redis.pid";
constexpr const char* kLogFile = "redis.log";
constexpr uint64_t kMaxLogBytes = 1 * kMiB;

constexpr Millis kRedisPause(100);
constexpr Millis kStopGrace(5000);
constexpr Millis kMinRestartDelay(100);
constexpr Millis kMaxRestartDelay(10'000);

constexpr Metrics::Series kRestarts{"stripeline_coordinator_redis_restarts_total",
                                    "Times that the private Redis was started again."};

// A folder that is already there keeps its mode: it may not be ours alone.
Result<Fd> ClaimFolder(const std::string& path) {
  if (::access(path.c_str(), F_OK) != 0) {
    SL_TRY(MakeDirectories(path));
    if (::chmod(path.c_str(), S_IRWXU) != 0) return ErrnoError(ErrorCode::kDisk, path);
  }
  return LockFile(path + "/coordinator.lock");
}

// A wrapper script that forks lets Redis outlive a killed coordinator. We hold the folder's lock,
// so whatever answers on its socket is such a leftover.
void StopLeftover(const RedisEndpoint& endpoint) {
  Result<RedisConnection> connection = RedisConnection::Open(endpoint, kStopGrace);
  if (!connection.ok()) return;
  Log(LogLevel::kWarning, "stopping a Redis that was left running at {}", endpoint.ToString());
  // Success closes the connection without a reply.
  static_cast<void>(connection->Call({"SHUTDOWN"}));
}

Result<Fd> OpenLog(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
  SL_ASSIGN(Fd log, OpenFile(path, kFlags, 0600));
  SL_ASSIGN(const uint64_t bytes, FileSize(log));
  if (bytes > kMaxLogBytes) return OpenFile(path, kFlags | O_TRUNC, 0600);
  return log;
}

}  // namespace

Result<std::unique_ptr<PrivateRedis>> PrivateRedis::Start(const std::string& program,
                                                          const std::string& state_dir,
                                                          Metrics& metrics) {
  Result<Fd> lock = ClaimFolder(state_dir);
  if (!lock.ok()) return lock.error().Within("cannot use state_dir");
  std::unique_ptr<PrivateRedis> redis(
      new PrivateRedis(program, state_dir, *std::move(lock), metrics));
  std::future<Status> launched = redis->first_launch_->get_future();
  PrivateRedis* const self = redis.get();
  redis->ticker_.emplace(
      kRedisPause, [self] { self->Supervise(); }, [self] { self->Stop(); });
  SL_TRY(launched.get());
  return redis;
}

PrivateRedis::PrivateRedis(std::string program, std::string state_dir, Fd lock, Metrics& metrics)
    : program_(std::move(program)),
      state_dir_(std::move(state_dir)),
      lock_(std::move(lock)),
      metrics_(metrics) {}

RedisEndpoint PrivateRedis::endpoint() const { return {.socket_path = PathOf(kSocketFile)}; }

std::string PrivateRedis::PathOf(std::string_view file) const {
  return fmt::format("{}/{}", state_dir_, file);
}

void PrivateRedis::Supervise() {
  if (first_launch_) {
    first_launch_->set_value(Launch());
    first_launch_.reset();
  } else if (child_ != nullptr) {
    const std::optional<std::string> ending = child_->Poll();
    if (!ending) return;
    ScheduleRestart(fmt::format("{} ended with {} (see {})", program_, *ending, PathOf(kLogFile)));
  } else if (Clock::now() >= next_launch_) {
    metrics_.Count(kRestarts);
    if (const Status launch = Launch(); !launch.ok()) ScheduleRestart(launch.error().message);
  }
}

Status PrivateRedis::Launch() {
  StopLeftover(endpoint());
  launched_ = Clock::now();
  SL_ASSIGN(const Fd log, OpenLog(PathOf(kLogFile)));
  // The socket's path is relative, since `state_dir` may be too long for a socket address.
  auto child =
      ChildProcess::Start({program_, "--port", "0", "--unixsocket", kSocketFile, "--unixsocketperm",
                           "700", "--appendonly", "yes", "--save", "", "--loglevel", "warning"},
                          state_dir_, log);
  if (!child.ok()) {
    return MakeError(child.error().code, "{}; install Redis, or set redis_server or redis_url",
                     child.error().message);
  }
  child_ = *std::move(child);
  Log(LogLevel::kInfo, "started a private Redis in {}, as process {}", state_dir_, child_->pid());
  return ReplaceFile(PathOf(kPidFile), fmt::format("{}\n", child_->pid()));
}

void PrivateRedis::ScheduleRestart(std::string_view cause) {
  Stop();
  const bool ran_a_while = Clock::now() - launched_ > kMaxRestartDelay;
  restart_delay_ =
      std::clamp(ran_a_while ? Millis(0) : 2 * restart_delay_, kMinRestartDelay, kMaxRestartDelay);
  next_launch_ = Clock::now() + restart_delay_;
  Log(LogLevel::kWarning, "{}; starting it again in {}", cause, FormatDuration(restart_delay_));
}

void PrivateRedis::Stop() {
  if (child_ != nullptr) child_->Stop(kStopGrace);
  child_.reset();
  ::unlink(PathOf(kPidFile).c_str());
}

}  // namespace stripeline::coordinator
