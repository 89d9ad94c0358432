#include "plan/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/choice.h"
#include "plan/priority.h"

namespace stripeline {
namespace {

using Seconds = std::chrono::duration<double>;

// A limit is full with this many plans and this much work. A few plans keep it busy while others
// start, end or stall, and small blocks need no limit.
constexpr uint32_t kFullPlans = 8;
constexpr double kFullSeconds = 1;
// A chain moves at the pace of its busiest limit, so a few plans leave the others partly idle, and
// more even that out. More also make each take longer, so they may add up to only so much work.
constexpr uint32_t kMostPlans = 48;
constexpr double kMostSeconds = 15;
// For a rack's link that is no slower than a host's. It may be many times faster than was measured.
constexpr uint32_t kFullPlansOnWideLinks = 64;
// Less urgent plans see a more urgent one as this many, which leaves it most of its links.
constexpr uint32_t kUrgentWeight = 4;

// How far ahead of a cap a plan of priority 1 may be admitted, so that the uplink does not idle
// between plans. Less urgent ones get less, and so never pass it.
constexpr double kCapLeadSeconds = 0.25;

// To plan every scheme for a small block takes about as long as the best could save.
constexpr double kNegligibleSeconds = 0.005;
constexpr double kShortestWaitSeconds = 0.05;
constexpr double kLongestWaitSeconds = 2;
// Between the returns of all who wait, however many they are.
constexpr Millis kReturnSpacing{2};

bool IsUplink(const Limit& limit) {
  return limit.kind == Limit::Kind::kUplinkIn || limit.kind == Limit::Kind::kUplinkOut;
}

// Reads are what plans queue for, and most of a disk's work. Writes go behind the network.
Load WithoutWrites(Load load, const RepairTask& task) {
  for (const Target& target : task.targets) {
    const auto disk = load.find({Limit::Kind::kDisk, target.node});
    if (disk == load.end()) continue;
    disk->second -= std::min(disk->second, task.group.stripe.BlockBytes(target.index));
    if (disk->second == 0) load.erase(disk);
  }
  return load;
}

}  // namespace

// Under a higher cap, what was booked under the old one would hold repairs up for too long.
void Scheduler::SetRackCap(double rack_cap) {
  if (std::exchange(rack_cap_, rack_cap) < rack_cap) booked_until_.clear();
}

Result<Scheduler::Turn> Scheduler::Ask(const Request& request, const RepairTask& task,
                                       Topology topology, TimePoint now) {
  End(request.ticket);
  const bool capped = rack_cap_ != kUnlimited && IsBackground(request.priority);
  if (capped) {
    topology.default_uplink_rate = std::min(topology.default_uplink_rate, rack_cap_);
    for (auto& [rack, rate] : topology.uplink_rates) rate = std::min(rate, rack_cap_);
  }
  SL_ASSIGN(Candidate chosen,
            PlanAndCost(request.scheme, task, topology, backlog_, kNegligibleSeconds));
  if (request.ticket == 0) return Turn{std::move(chosen.plan)};

  const Load load = WithoutWrites(std::move(chosen.cost.load), task);
  double wait = 0;
  for (const auto& [limit, bytes] : load) {
    if (request.patience == Patience::kForBusyLinks) {
      wait = std::max(wait, WaitForLimit(limit, UrgencyOf(request.priority), topology, now));
    }
    if (request.patience != Patience::kNone && capped) {
      wait = std::max(wait, WaitForCap(limit, request.priority, now));
    }
  }
  if (wait > 0) return Postpone(wait, now);

  Count(request, load, now);
  Turn turn{std::move(chosen.plan)};
  if (const uint64_t uplink_bytes = capped ? BookCaps(load, now) : 0; uplink_bytes > 0) {
    const double seconds = static_cast<double>(uplink_bytes) / rack_cap_;
    turn.pace =
        static_cast<uint64_t>(std::ceil(static_cast<double>(BytesToRebuild(task)) / seconds));
  }
  return turn;
}

void Scheduler::Advance(uint64_t ticket, double done, TimePoint now) {
  const auto found = leases_.find(ticket);
  if (found == leases_.end()) return;
  found->second.expiry = now + kLease;
  const double left = 1 - std::clamp(done, 0.0, 1.0);
  for (Share& share : found->second.shares) {
    share.limit->second -= share.bytes_left;
    share.bytes_left = static_cast<uint64_t>(left * static_cast<double>(share.bytes));
    share.limit->second += share.bytes_left;
  }
}

void Scheduler::End(uint64_t ticket) {
  if (const auto ended = leases_.extract(ticket)) Release(ended.mapped());
}

void Scheduler::Expire(TimePoint now) {
  std::erase_if(leases_, [&](const auto& entry) {
    const bool expired = entry.second.expiry <= now;
    if (expired) Release(entry.second);
    return expired;
  });
  std::erase_if(booked_until_, [now](const auto& entry) { return entry.second <= now; });
  for (auto& [disk, spell] : spells_) {
    if (backlog_.contains(disk)) spell.last_busy = now;
  }
  std::erase_if(spells_,
                [now](const auto& each) { return each.second.last_busy + kDiskRest <= now; });
}

size_t Scheduler::UrgencyOf(int priority) { return std::clamp<int>(priority, 0, kUrgencies - 1); }

// Behind a link that is slower still, a slow disk holds nothing back.
bool Scheduler::IsOnTrial(const Limit& limit, const Topology& topology, TimePoint now) const {
  return limit.kind == Limit::Kind::kDisk && now < spells_.at(limit).start + kDiskTrial &&
         RateOf(limit, topology) == kUnlimited &&
         topology.HostOf(limit.name).link_rate > kSlowDiskRate;
}

double Scheduler::WaitForLimit(const Limit& limit, size_t urgency, const Topology& topology,
                               TimePoint now) const {
  const auto found = backlog_.find(limit);
  if (found == backlog_.end()) return 0;
  const Users& users = users_.at(&*found);
  const uint32_t peers = users[urgency];
  uint32_t plans = peers;
  for (size_t higher = 0; higher < urgency; ++higher) {
    plans += kUrgentWeight * users[higher];
  }
  const auto bytes = static_cast<double>(found->second);
  // A group with no redundancy left has no choice of disks to wait for.
  if (urgency > 0 && IsOnTrial(limit, topology, now)) {
    return plans < kFullPlans || bytes / kSlowDiskRate < kFullSeconds ? 0 : kShortestWaitSeconds;
  }
  const double rate = RateOf(limit, topology);
  const bool wide = BelongsToRack(limit) && rate >= topology.default_host.link_rate;
  const uint32_t full = wide ? kFullPlansOnWideLinks : kFullPlans;
  const double seconds = bytes / rate;
  if (plans == peers && plans < kMostPlans && seconds < kMostSeconds) return 0;
  return plans < full || seconds < kFullSeconds ? 0 : seconds / (2 * full);
}

double Scheduler::WaitForCap(const Limit& limit, int priority, TimePoint now) const {
  const auto found = booked_until_.find(limit);
  if (found == booked_until_.end()) return 0;
  return std::max(0.0, Seconds(found->second - now).count() - kCapLeadSeconds / priority);
}

Scheduler::Turn Scheduler::Postpone(double seconds, TimePoint now) {
  last_return_ = std::max(last_return_, now) + kReturnSpacing;
  const Seconds wait(std::clamp(seconds, kShortestWaitSeconds, kLongestWaitSeconds));
  return {.wait = std::max(std::chrono::ceil<Millis>(wait),
                           std::chrono::ceil<Millis>(last_return_ - now))};
}

uint64_t Scheduler::BookCaps(const Load& load, TimePoint now) {
  uint64_t most = 0;
  for (const auto& [limit, bytes] : load) {
    if (!IsUplink(limit)) continue;
    const Seconds duration(static_cast<double>(bytes) / rack_cap_);
    TimePoint& until = booked_until_[limit];
    until = std::max(until, now) + std::chrono::ceil<Clock::duration>(duration);
    most = std::max(most, bytes);
  }
  return most;
}

void Scheduler::Count(const Request& request, const Load& load, TimePoint now) {
  if (leases_.size() >= kMaxTickets) return;
  Lease& lease = leases_[request.ticket] = {UrgencyOf(request.priority), now + kLease};
  lease.shares.reserve(load.size());
  for (const auto& [limit, bytes] : load) {
    Load::value_type& entry = *backlog_.try_emplace(limit, 0).first;
    entry.second += bytes;
    ++users_[&entry][lease.urgency];
    if (limit.kind == Limit::Kind::kDisk) {
      spells_.try_emplace(limit, Spell{now}).first->second.last_busy = now;
    }
    lease.shares.push_back({&entry, bytes, bytes});
  }
}

void Scheduler::Release(const Lease& lease) {
  for (const Share& share : lease.shares) {
    share.limit->second -= share.bytes_left;
    Users& plans = users_.at(share.limit);
    --plans[lease.urgency];
    if (plans != Users{}) continue;
    users_.erase(share.limit);
    backlog_.erase(backlog_.find(share.limit->first));
  }
}

}  // namespace stripeline
