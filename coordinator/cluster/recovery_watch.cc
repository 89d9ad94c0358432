#include "coordinator/cluster/recovery_watch.h"

#include <algorithm>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

constexpr Millis kAnswerTimeout{15'000};
constexpr Millis kBacklogPause{1000};
constexpr Millis kWatchLinger{5000};
constexpr Millis kCurrentFor{10'000};
// After a failure the other helpers get the first chance, in case the fault is this one's.
constexpr Millis kFailedHelperPause{2000};

// The list of racks costs the NameNode more the longer it is, so the pause grows with it.
constexpr Millis kRackPausePerHelper{30};
constexpr Millis kFirstRackRetry{1000};
constexpr Millis kLongestRackRetry = std::chrono::minutes(1);
constexpr Millis kRackRefresh = std::chrono::minutes(10);

bool HasPlugin(const wire::HelperStatus& status) {
  return status.alive() && !status.helper().datanode_id().empty();
}

}  // namespace

bool RecoveryWatch::Inquiry::IsAnsweredBy(const wire::HeartbeatRequest& heartbeat) const {
  return open_id != 0 && heartbeat.namenode().answers() == open_id;
}

bool RecoveryWatch::Inquiry::MayAsk(const std::string& name, Millis pause, TimePoint now) const {
  if (helper.empty()) return true;
  if (!failure.empty() && name == helper) pause += kFailedHelperPause;
  return open_id == 0 && now >= ended + pause;
}

void RecoveryWatch::Inquiry::End(std::string why_failed, TimePoint now) {
  open_id = 0;
  ended = now;
  failure = std::move(why_failed);
}

void RecoveryWatch::Inquiry::Expire(TimePoint now) {
  if (open_id == 0 || now < asked + kAnswerTimeout) return;
  End(fmt::format("the DataNode of helper {} did not answer", helper), now);
}

void RecoveryWatch::Hear(const wire::HeartbeatRequest& heartbeat, wire::HeartbeatReply& reply,
                         TimePoint now) {
  const wire::NameNodeReport& report = heartbeat.namenode();
  const std::string& name = heartbeat.helper().name();
  const bool can_answer = !heartbeat.stopping() && !heartbeat.helper().datanode_id().empty();
  const std::lock_guard lock(mutex_);
  if (racks_.IsAnsweredBy(heartbeat)) TakeRacks(report, now);
  if (backlog_.IsAnsweredBy(heartbeat)) {
    if (report.failure().empty()) progress_.Note(report.backlog(), now);
    backlog_.End(std::string(Clipped(report.failure(), kMaxReasonBytes)), now);
  }
  racks_.Expire(now);
  backlog_.Expire(now);
  // A helper keeps only one query.
  const auto waits_for_it = [&](const Inquiry& each) {
    return each.open_id != 0 && each.helper == name;
  };
  if (!can_answer || waits_for_it(racks_) || waits_for_it(backlog_)) return;

  const auto ask = [&](Inquiry& inquiry, wire::NameNodeQuery::Subject subject) {
    inquiry.open_id = FreshRandom() | 1;
    inquiry.helper = name;
    inquiry.asked = now;
    reply.mutable_query()->set_id(inquiry.open_id);
    reply.mutable_query()->set_subject(subject);
  };
  if (racks_.MayAsk(name, RackPause(name), now)) {
    ask(racks_, wire::NameNodeQuery::SUBJECT_RACKS);
  } else if (now < watched_until_ && backlog_.MayAsk(name, kBacklogPause, now)) {
    ask(backlog_, wire::NameNodeQuery::SUBJECT_BACKLOG);
  }
}

void RecoveryWatch::TakeRacks(const wire::NameNodeReport& report, TimePoint now) {
  cluster_.PlaceHelpers(report.racks());
  std::string failure(Clipped(report.failure(), kMaxReasonBytes));
  if (failure.empty() && cluster_.AwaitsRack(racks_.helper)) {
    failure = fmt::format("it does not list the DataNode of helper {}", racks_.helper);
  }
  if (!failure.empty() && racks_.failure.empty()) {
    Log(LogLevel::kWarning, "cannot learn racks from the NameNode, and will try again: {}",
        failure);
  }
  rack_retry_pause_ = failure.empty()
                          ? Millis(0)
                          : std::clamp(2 * rack_retry_pause_, kFirstRackRetry, kLongestRackRetry);
  racks_.End(std::move(failure), now);
}

Millis RecoveryWatch::RackPause(const std::string& helper) const {
  if (!cluster_.AwaitsRack(helper)) return kRackRefresh;
  return rack_retry_pause_ + kRackPausePerHelper * static_cast<int>(cluster_.HelperCount());
}

void RecoveryWatch::Describe(const wire::StatusRequest& request, wire::StatusReply& reply,
                             TimePoint now) {
  if (!request.with_recovery()) return;
  const std::lock_guard lock(mutex_);
  backlog_.Expire(now);
  // What an earlier watcher saw says nothing of the present.
  if (now >= watched_until_) {
    backlog_ = {};
    progress_.Interrupt();
  }
  watched_until_ = now + kWatchLinger;

  wire::Recovery& recovery = *reply.mutable_recovery();
  if (const std::optional<wire::Recovery> known = progress_.Describe(now)) {
    recovery = *known;
    const bool current = backlog_.failure.empty() && Millis(known->age_ms()) < kCurrentFor;
    recovery.set_state(current ? wire::Recovery::STATE_CURRENT : wire::Recovery::STATE_STALE);
    if (current) return;
  }
  if (std::none_of(reply.helpers().begin(), reply.helpers().end(), HasPlugin)) {
    recovery.set_detail("no live helper has a DataNode attached, so nobody can ask the NameNode");
  } else if (!backlog_.failure.empty()) {
    recovery.set_detail(backlog_.failure);
  } else {
    recovery.set_detail("waiting for the NameNode's answer");
    recovery.set_asking(true);
  }
}

}  // namespace stripeline::coordinator
