#include "coordinator/redis/write_behind.h"

#include "base/log.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kWritePause(100);
// A Redis that starts along with the coordinator needs a moment, which is worth no warning.
constexpr Millis kStartupQuiet(2000);
constexpr Millis kRenewalInterval(1000);
// After Redis was away or wiped, this lets the active coordinator, which knows more, come first.
constexpr Millis kStandbyCourtesy(1000);

constexpr Metrics::Series kSaves{"stripeline_coordinator_redis_saves_total",
                                 "Writes to Redis, of changes or of the whole state."};
constexpr Metrics::Series kFailures{"stripeline_coordinator_redis_failures_total",
                                    "Rounds with Redis that failed, by cause."};

}  // namespace

WriteBehind::WriteBehind(RedisEndpoint endpoint, std::string name, Seat& seat, Metrics& metrics)
    : endpoint_(std::move(endpoint)),
      name_(std::move(name)),
      seat_(seat),
      metrics_(metrics),
      ticker_(
          kWritePause, [this] { Tick(/*last=*/false); }, [this] { Tick(/*last=*/true); }) {}

Status WriteBehind::AwaitFirstContact(Millis patience) {
  std::unique_lock lock(mutex_);
  contacted_.wait_for(lock, patience, [&] { return first_contact_.has_value(); });
  return first_contact_.value_or(Status());
}

void WriteBehind::Tick(bool last) {
  Status status = Synchronize(last);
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
    if (own_term_) may_claim_at_ = Clock::now() + kStandbyCourtesy;
    // The next save is whole, so changes need not pile up until then.
    saves_whole_ = true;
    if (const auto office = seat_.tenure().office) office->cluster().TakeChanges(/*whole=*/false);
  }
  connected_ = status.ok();

  const std::lock_guard lock(mutex_);
  if (!first_contact_ && (status.ok() || status.error().code == ErrorCode::kProtocol)) {
    first_contact_ = status;
    contacted_.notify_all();
  }
}

Status WriteBehind::Synchronize(bool last) {
  if (!store_) {
    SL_ASSIGN(store_, RedisStore::Open(endpoint_));
  }
  RedisStore& store = store_.value();
  SL_ASSIGN(RedisStore::Survey found, store.Look());
  const auto is_ours = [&](const Seat::Tenure& tenure) {
    return tenure.term != 0 && found.lease.term <= tenure.term &&
           (found.lease.holder.empty() || found.lease.holder == name_);
  };
  if (!is_ours(seat_.tenure())) {
    if (last) return {};
    SL_TRY(Contend(store, found));
    SL_ASSIGN(found, store.Look());
  } else if (!found.has_records && connected_) {
    Log(LogLevel::kWarning, "Redis was wiped; writing the state again from memory");
  }
  saves_whole_ |= !found.has_records;
  const Seat::Tenure tenure = seat_.tenure();
  return is_ours(tenure) ? SaveChanges(store, tenure, last) : Status();
}

Status WriteBehind::Contend(RedisStore& store, const RedisStore::Survey& found) {
  // A lease in its name is its own from before a restart, unless a namesake has just taken it.
  const bool is_own =
      found.lease.holder == name_ && own_term_.value_or(found.lease.term) == found.lease.term;
  const bool is_taken = !found.lease.holder.empty() && !is_own;
  if (is_taken) {
    may_claim_at_ = Clock::now() + kStandbyCourtesy;
    own_term_ = own_term_.value_or(0);
  }
  if (is_taken || seat_.tenure().term != 0) seat_.StandBy(is_taken ? found.lease.holder : "");
  if (Clock::now() < may_claim_at_) return {};

  SL_ASSIGN(const Records stored, found.has_records ? store.Load() : Records());
  // The clock keeps terms rising when Redis and every coordinator have forgotten them.
  const uint64_t term = std::max(
      {found.lease.term + 1, seat_.highest_term() + 1, static_cast<uint64_t>(UnixMillis())});
  const TimePoint start = Clock::now();
  SL_TRY(store.Save({}, {name_, term}, kLease));
  own_term_ = term;
  saves_whole_ = true;
  seat_.Take(term, start + kLease, stored);
  return {};
}

Status WriteBehind::SaveChanges(RedisStore& store, const Seat::Tenure& tenure, bool last) {
  const Records changes = tenure.office->cluster().TakeChanges(saves_whole_);
  const bool has_changes = changes.whole || !changes.empty();
  const TimePoint start = Clock::now();
  if (!has_changes && !last && start < tenure.lease_end - kLease + kRenewalInterval) return {};
  SL_TRY(store.Save(changes, {name_, tenure.term}, last ? Millis(1) : kLease));
  seat_.Renew(start + kLease);
  saves_whole_ = false;
  if (has_changes) metrics_.Count(kSaves, 1, {{"kind", changes.whole ? "whole" : "changes"}});
  return {};
}

void WriteBehind::LogFailure(const Error& error) {
  if (logged_failure_ == error.code) return;
  if (!own_term_ && Clock::now() - started_ < kStartupQuiet) return;
  logged_failure_ = error.code;
  Log(LogLevel::kWarning, "{} (repairs go on, and the state is kept in memory meanwhile)",
      error.message);
}

}  // namespace stripeline::coordinator
