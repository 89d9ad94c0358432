#include "helper/driver/straggler_watch.h"

#include <algorithm>

#include "helper/driver/hop_samples.h"
#include "helper/peer/heartbeat.h"

namespace stripeline {
namespace {

using Part = NodeActivity::Role;
using Nodes = std::vector<std::string>;

constexpr double kSlowdown = 4;
// Shares of a node's time.
constexpr double kMost = 0.75;
constexpr double kSome = 0.25;
// Disks deliver whole pieces, so a window may miss this much of the true progress.
constexpr uint64_t kDiskPieceBytes = 2 * kMiB;
constexpr double kReplanSeconds = 1;

double Seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

// The shares of a window that one node spent on each kind of wait.
struct Shares {
  Shares(const NodeActivity& now, const wire::Activity& before)
      : role(now.role), finished(now.finished), fed(!now.sums.received_nanos().empty()) {
    const wire::Activity& sums = now.sums;
    if (sums.nanos() <= before.nanos()) return;
    const auto share = [&](uint64_t later, uint64_t earlier) {
      return static_cast<double>(later - earlier) /
             static_cast<double>(sums.nanos() - before.nanos());
    };
    reading = share(sums.reading_nanos(), before.reading_nanos());
    held = share(sums.held_nanos(), before.held_nanos());
    shared = share(sums.shared_nanos(), before.shared_nanos());
    for (const auto& [node, nanos] : sums.starved_nanos()) {
      starved_by[node] = share(nanos, NanosFor(before.starved_nanos(), node));
    }
    for (const auto& [node, nanos] : sums.blocked_nanos()) {
      blocked_by[node] = share(nanos, NanosFor(before.blocked_nanos(), node));
    }
  }

  Part role;
  bool finished;
  bool fed;  // Whether another node sends to it.
  double reading = 0;
  double held = 0;
  double shared = 0;
  std::map<std::string, double> starved_by;
  std::map<std::string, double> blocked_by;
};

using Window = std::map<std::string, Shares>;  // Of the sources and targets.

Window Between(const Activities& before, const Activities& now) {
  Window window;
  for (const auto& [node, activity] : now) {
    if (activity.role == Part::kSpare || !before.contains(node)) continue;
    window.try_emplace(node, activity, before.at(node).sums);
  }
  return window;
}

double ShareOf(const std::map<std::string, double>& shares, const std::string& node) {
  return shares.contains(node) ? shares.at(node) : 0;
}

bool AnySpends(const Window& window, double Shares::*share) {
  return std::any_of(window.begin(), window.end(),
                     [share](const auto& each) { return each.second.*share >= kSome; });
}

// The source that waits for its disk, if no other node does.
Nodes SlowDisk(const Window& window) {
  Nodes readers;
  for (const auto& [node, shares] : window) {
    if (shares.reading >= kMost) readers.push_back(node);
  }
  return readers.size() == 1 && window.at(readers[0]).role == Part::kSource ? readers : Nodes();
}

// The sources that wait for bytes which `sender` is waiting to send them.
Nodes KeptWaitingBy(const std::string& sender, const Window& window) {
  Nodes receivers;
  double blocked = 0;
  for (const auto& [node, shares] : window) {
    if (shares.role != Part::kSource || ShareOf(shares.starved_by, sender) < kMost) continue;
    receivers.push_back(node);
    blocked += ShareOf(window.at(sender).blocked_by, node);
  }
  return blocked >= kMost || window.at(sender).finished ? receivers : Nodes();
}

// The source whose hops are the limit, if no other node's are. A hop into a target may be slow by
// the target's fault, and the first hop of a path is the limit on any even network.
Nodes SlowLink(const Window& window) {
  Nodes ends;
  for (const auto& [sender, shares] : window) {
    const Nodes receivers = KeptWaitingBy(sender, window);
    if (receivers.empty()) continue;
    if (!ends.empty() || !shares.fed || shares.role != Part::kSource) return {};
    ends.push_back(sender);
    if (receivers.size() == 1) ends.push_back(receivers[0]);
  }
  return ends;
}

}  // namespace

std::optional<Straggler> StragglerWatch::Observe(TimePoint now, const Activities& activities) {
  uint64_t position = end_;
  for (const auto& [node, activity] : activities) {
    if (activity.role != Part::kTarget) continue;
    position = std::min(position, std::max(start_, activity.sums.position()));
  }
  if (!first_seen_) first_seen_ = now;
  if (position - start_ >= kMinSampleBytes) {
    const double seconds = Seconds(now - *first_seen_ + kPeerHeartbeat);
    proven_rate_ = std::max(proven_rate_, static_cast<double>(position - start_) / seconds);
  }
  sightings_.push_back({now, position, activities});
  while (sightings_.size() > 1 && now - sightings_[1].time >= window_) sightings_.pop_front();
  const Sighting& before = sightings_.front();
  // A plan that stands still has a timeout of its own.
  if (now - before.time < window_ || position <= before.position) return std::nullopt;

  const Window window = Between(before.activities, activities);
  if (AnySpends(window, &Shares::held)) return std::nullopt;
  Straggler found{Straggler::Cause::kDisk, SlowDisk(window)};
  double possible_rate = SlowestSpareRate(activities);
  if (found.nodes.empty() && !AnySpends(window, &Shares::shared)) {
    found = {Straggler::Cause::kLink, SlowLink(window)};
    possible_rate = proven_rate_;
  }

  const double seconds = Seconds(now - before.time);
  const auto moved = static_cast<double>(position - before.position);
  const auto left = static_cast<double>(end_ - position);
  const double rate_at_most = (moved + kDiskPieceBytes) / seconds;
  if (found.nodes.empty() || possible_rate < kSlowdown * rate_at_most) return std::nullopt;
  // A new attempt reads its blocks from the start, and may well get only half of the rate.
  const double anew_seconds = kReplanSeconds + 2 * static_cast<double>(end_) / possible_rate;
  if (left / rate_at_most < anew_seconds) return std::nullopt;
  found.bytes_per_second = moved / seconds;
  found.seconds_left = left / found.bytes_per_second;
  return found;
}

// Spares read their blocks as fast as their disks allow, which shows what a replacement could do.
double StragglerWatch::SlowestSpareRate(const Activities& activities) const {
  std::optional<double> slowest;
  for (const auto& [node, activity] : activities) {
    if (activity.role != Part::kSpare) continue;
    const auto bytes = static_cast<double>(std::min(activity.sums.position(), end_));
    const double rate = bytes / Seconds(std::chrono::nanoseconds(activity.sums.nanos() + 1));
    slowest = std::min(rate, slowest.value_or(rate));
  }
  return slowest.value_or(0);
}

}  // namespace stripeline
