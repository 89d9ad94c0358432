#include "helper/repair/stragglers.h"

#include <fmt/format.h>

#include <algorithm>

#include "helper/driver/hop_samples.h"
#include "helper/peer/heartbeat.h"
#include "helper/repair/kept_prefix.h"

namespace stripeline {
namespace {

using Cause = Straggler::Cause;

constexpr Metrics::Series kReplaced = {"stripeline_stragglers_replaced_total",
                                       "Attempts that were stopped to replace a slow source."};
constexpr Millis kShortestWindow = 3 * kPeerHeartbeat;
constexpr Millis kLongestWindow{10000};

std::string NameOf(Cause cause) { return cause == Cause::kDisk ? "disk" : "link"; }

}  // namespace

void Stragglers::BeginAttempt(const std::string& scheme) {
  kind_ = fmt::format("{} {} {}", scheme, task_.group.stripe.code().name(), task_.targets.size());
  broke_off_ = false;
  watch_.emplace(std::clamp(host_.driver.stall_timeout * 2 / 5, kShortestWindow, kLongestWindow),
                 task_.resume_offset, EndOfRebuild(task_),
                 suspect_link_ ? 0 : host_.recent_rates.Slowest(kind_));
}

Status Stragglers::Watch(const Activities& activities) {
  if (!watch_ || replacements_ == kMaxReplacements) return {};
  std::optional<Straggler> found = watch_->Observe(Clock::now(), activities);
  if (!found || RisksTheDeadline(*found)) return {};
  if (found->nodes.size() > 1 && !OthersSuffice(*found, activities)) found->nodes.pop_back();
  if (!OthersSuffice(*found, activities)) return {};
  Replace(*found);
  return MakeError(ErrorCode::kTimedOut, "the {} of node {} holds it to {:.1f} MB/s",
                   NameOf(found->cause), fmt::join(found->nodes, " or "),
                   found->bytes_per_second / 1e6);
}

void Stragglers::NoteFinished(double seconds) {
  const uint64_t bytes = BytesToRebuild(task_);
  const double rate = static_cast<double>(bytes) / seconds;
  if (bytes >= kMinSampleBytes) host_.recent_rates.Add(kind_, rate);
  // The whole network may have slowed down. Only doing better without the suspects rules that out.
  if (suspect_link_ && rate > 2 * suspect_link_->bytes_per_second) Report(*suspect_link_);
  suspect_link_.reset();
}

// Only nodes that serve this very attempt count. A slow disk is no use as a spare either, and a
// replacement must not cost the cross-check its last one.
bool Stragglers::OthersSuffice(const Straggler& straggler, const Activities& activities) const {
  std::set<std::string> slow = nodes_;
  for (const std::string& node : straggler.nodes) {
    if (!slow.insert(node).second) return false;  // It is back because nobody else would do.
  }
  RepairTask task = task_;
  task.max_spares = straggler.cause == Cause::kDisk ? 1 : 0;
  std::erase_if(task.survivors, [&](const Holder& holder) {
    return slow.contains(holder.node) || !activities.contains(holder.node);
  });
  return LeaveASpare(task.survivors, task);
}

// A new attempt may have to sit out timeouts and queues that the running one is past.
bool Stragglers::RisksTheDeadline(const Straggler& straggler) const {
  const auto time_left = control_.deadline() - Clock::now();
  return std::chrono::duration<double>(straggler.seconds_left) < time_left &&
         time_left < 4 * host_.driver.stall_timeout;
}

void Stragglers::Replace(const Straggler& straggler) {
  broke_off_ = true;
  ++replacements_;
  nodes_.insert(straggler.nodes.begin(), straggler.nodes.end());
  host_.metrics.Count(kReplaced, 1, {{"cause", NameOf(straggler.cause)}});
  if (straggler.cause == Cause::kLink) {
    suspect_link_ = straggler;
    return;
  }
  host_.silent_nodes.Add(straggler.nodes.front());
  Report(straggler);
}

void Stragglers::Report(const Straggler& straggler) const {
  wire::News news;
  news.mutable_stragglers()->Add(straggler.nodes.begin(), straggler.nodes.end());
  host_.planner.Report(news);
}

}  // namespace stripeline
