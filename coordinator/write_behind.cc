#include "coordinator/write_behind.h"

#include "base/log.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kWritePause(100);
// A Redis that starts along with the coordinator needs a moment, which is worth no warning.
constexpr Millis kStartupQuiet(2000);

constexpr Metrics::Series kSaves{"stripeline_coordinator_redis_saves_total",
                                 "Writes to Redis, of changes or of the whole state."};
constexpr Metrics::Series kFailures{"stripeline_coordinator_redis_failures_total",
                                    "Rounds with Redis that failed, by cause."};

}  // namespace

WriteBehind::WriteBehind(RedisEndpoint endpoint, Cluster& cluster, Metrics& metrics)
    : endpoint_(std::move(endpoint)),
      cluster_(cluster),
      metrics_(metrics),
      ticker_(
          kWritePause, [this] { Tick(); }, [this] { Tick(); }) {}

Status WriteBehind::AwaitFirstContact(Millis patience) {
  std::unique_lock lock(mutex_);
  contacted_.wait_for(lock, patience, [&] { return first_contact_.has_value(); });
  return first_contact_.value_or(Status());
}

void WriteBehind::Tick() {
  Status status = Synchronize();
  if (status.ok()) {
    if (!connected_) {
      Log(LogLevel::kInfo, "Redis at {} is {}", endpoint_.ToString(),
          logged_failure_ ? "back, and has the present state" : "connected");
    }
    logged_failure_.reset();
  } else {
    status = status.error().Within("cannot use Redis at " + endpoint_.ToString());
    metrics_.Count(kFailures, 1, {{"cause", std::string(ErrorName(status.error().code))}});
    LogFailure(status.error());
    store_.reset();
    // The next save is whole, so changes need not pile up until then.
    cluster_.TakeChanges(/*whole=*/false);
  }
  connected_ = status.ok();

  const std::lock_guard lock(mutex_);
  if (!first_contact_ && (status.ok() || status.error().code == ErrorCode::kProtocol)) {
    first_contact_ = status;
    contacted_.notify_all();
  }
}

Status WriteBehind::Synchronize() {
  const bool reconnecting = !store_.has_value();
  if (reconnecting) {
    SL_ASSIGN(store_, RedisStore::Open(endpoint_));
  }
  SL_ASSIGN(const bool has_records, store_->CheckFormat());
  if (!restored_) {
    SL_ASSIGN(const Records stored, has_records ? store_->Load() : Records());
    cluster_.Restore(stored);
    restored_ = true;
    Log(LogLevel::kInfo, "loaded {} helpers and {} records of held groups from Redis",
        stored.helpers.size(), stored.held.size());
  } else if (!has_records && connected_) {
    Log(LogLevel::kWarning, "Redis was wiped; writing the state again from memory");
  }

  const Records changes = cluster_.TakeChanges(/*whole=*/reconnecting || !has_records);
  if (!changes.whole && changes.empty()) return {};
  SL_TRY(store_->Save(changes));
  metrics_.Count(kSaves, 1, {{"kind", changes.whole ? "whole" : "changes"}});
  return {};
}

void WriteBehind::LogFailure(const Error& error) {
  if (logged_failure_ == error.code) return;
  if (!restored_ && Clock::now() - started_ < kStartupQuiet) return;
  logged_failure_ = error.code;
  Log(LogLevel::kWarning, "{} (repairs go on, and the state is kept in memory meanwhile)",
      error.message);
}

}  // namespace stripeline::coordinator
