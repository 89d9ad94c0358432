#include "coordinator/cluster/recovery_progress.h"

#include <algorithm>

namespace stripeline::coordinator {
namespace {

uint64_t Needed(const wire::Backlog& backlog) { return backlog.waiting() + backlog.ordered(); }

}  // namespace

void RecoveryProgress::Note(const wire::Backlog& backlog, TimePoint now) {
  const uint64_t before = Needed(latest_.backlog());
  const uint64_t needed = Needed(backlog);
  while (!readings_.empty() && now - readings_.front().time > kWindow) readings_.pop_front();
  if (readings_.empty() || (before == 0 && needed > 0)) {
    readings_.assign({{now, 0}});
    latest_.set_peak(0);
  } else {
    readings_.push_back({now, readings_.back().repaired + before - std::min(before, needed)});
  }

  const double seconds = std::chrono::duration<double>(now - readings_.front().time).count();
  const auto repaired = static_cast<double>(readings_.back().repaired - readings_.front().repaired);
  latest_.set_blocks_per_second(needed > 0 && seconds > 0 ? repaired / seconds : 0);
  latest_.set_peak(std::max(latest_.peak(), needed));
  latest_.set_reading(latest_.reading() + 1);
  *latest_.mutable_backlog() = backlog;
  interrupted_ = false;
}

std::optional<wire::Recovery> RecoveryProgress::Describe(TimePoint now) const {
  if (interrupted_) return std::nullopt;
  wire::Recovery recovery = latest_;
  const Millis age = std::chrono::duration_cast<Millis>(now - readings_.back().time);
  recovery.set_age_ms(std::max(age, Millis(0)).count());
  return recovery;
}

}  // namespace stripeline::coordinator
