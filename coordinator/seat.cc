#include "coordinator/seat.h"

#include <utility>

#include "base/log.h"

namespace stripeline::coordinator {
namespace {

constexpr uint64_t kLastTerm = uint64_t{1} << 62;

}  // namespace

Seat::Tenure Seat::tenure() const {
  const std::lock_guard lock(mutex_);
  return tenure_;
}

Result<Seat::Tenure> Seat::Active() const {
  Tenure now = tenure();
  if (now.office) return now;
  return MakeError(ErrorCode::kUnavailable, "this coordinator stands by for {}",
                   now.rival.empty() ? "another" : now.rival);
}

void Seat::Take(uint64_t term, TimePoint lease_end, const Records& stored) {
  std::shared_ptr<Office> office = tenure().office;
  if (!office) office = make_office_();
  office->cluster().Restore(stored);
  Log(LogLevel::kInfo,
      "active in term {}, with {} helpers and {} records of held groups from Redis", term,
      stored.helpers.size(), stored.held.size());
  const std::lock_guard lock(mutex_);
  tenure_ = {std::move(office), term, lease_end};
  highest_term_ = std::max(highest_term_, term);
}

void Seat::Renew(TimePoint lease_end) {
  const std::lock_guard lock(mutex_);
  tenure_.lease_end = lease_end;
}

void Seat::StandBy(const std::string& rival) {
  Tenure before;  // Its office ends after the lock is released.
  const std::lock_guard lock(mutex_);
  before = std::exchange(tenure_, {.rival = rival});
  if (before.office || before.rival != rival) {
    Log(before.term != 0 ? LogLevel::kWarning : LogLevel::kInfo, "standing by for {}",
        rival.empty() ? "a coordinator that has taken over" : rival);
  }
}

void Seat::HearOf(uint64_t term) {
  std::unique_lock lock(mutex_);
  if (term > kLastTerm) return;
  highest_term_ = std::max(highest_term_, term);
  // With term 0 it has started without Redis, and may be the only one.
  if (tenure_.term == 0 || term <= tenure_.term) return;
  lock.unlock();
  StandBy("");
}

uint64_t Seat::highest_term() const {
  const std::lock_guard lock(mutex_);
  return highest_term_;
}

}  // namespace stripeline::coordinator
