#include "helper/peer/activity_meter.h"

#include <utility>

namespace stripeline {
namespace {

uint64_t Nanos(Clock::duration time) { return std::chrono::nanoseconds(time).count(); }

}  // namespace

void ActivityMeter::Note(const NodeWork::Holdups& holdups, TimePoint wait_start, bool shared) {
  const TimePoint now = Clock::now();
  const uint64_t turn = Nanos(now - std::exchange(last_turn_, now));
  const uint64_t wait = Nanos(now - wait_start);
  if (shared) sums_.set_shared_nanos(sums_.shared_nanos() + turn);
  if (holdups.reading) sums_.set_reading_nanos(sums_.reading_nanos() + wait);
  if (holdups.held) sums_.set_held_nanos(sums_.held_nanos() + wait);
  for (const std::string& node : holdups.starved_by) (*sums_.mutable_starved_nanos())[node] += wait;
  for (const std::string& node : holdups.blocked_by) (*sums_.mutable_blocked_nanos())[node] += wait;
}

wire::Activity ActivityMeter::Read(const NodeWork& work) const {
  wire::Activity activity = sums_;
  activity.set_nanos(Nanos(Clock::now() - start_));
  activity.set_position(work.position());
  for (const auto& [sender, time] : work.last_bytes_by_sender()) {
    (*activity.mutable_received_nanos())[sender] = time ? Nanos(*time - start_) : 0;
  }
  return activity;
}

}  // namespace stripeline
