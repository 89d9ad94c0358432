// Decides when each of many repairs starts, and plans it around the ones that are under way.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "plan/repair.h"

namespace stripeline {

// It keeps no queue. A repair that must wait asks again, and is then planned by the load of that
// moment, so a node that falls behind gets less work. Not thread-safe.
class Scheduler {
 public:
  // A plan stops counting if nothing is heard of it for this long.
  static constexpr Millis kLease{5000};
  // Further plans are made but not counted.
  static constexpr size_t kMaxTickets = 250'000;
  // What a helper calls a slow disk is slower than this.
  static constexpr double kSlowDiskRate = 20 * kMiB;
  // A helper learns that a disk is slow only by reading it, and says so within this time. Until
  // then a disk that was idle takes few plans, or a whole burst would be planned as for fast disks.
  static constexpr Millis kDiskTrial{3000};
  // A disk is idle after this long without plans. Ends come in batches, which may leave it with
  // none for a moment.
  static constexpr Millis kDiskRest{2000};

  enum class Patience { kNone, kForCaps, kForBusyLinks };

  struct Request {
    uint64_t ticket = 0;  // Replaces any plan that has it. With 0, no wait and no counting.
    int priority = 0;
    Patience patience = Patience::kNone;
    std::string_view scheme;
  };

  struct Turn {
    std::optional<Plan> plan;
    Millis wait{0};     // With no plan: when to ask again.
    uint64_t pace = 0;  // If not 0, the most bytes of each block to rebuild in a second.
  };

  // Background work may send, and receive, `rack_cap` bytes a second over each rack's uplink.
  explicit Scheduler(double rack_cap = kUnlimited) : rack_cap_(rack_cap) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // For plans from now on.
  void SetRackCap(double rack_cap);
  double rack_cap() const { return rack_cap_; }

  // Fails as PlanRepair does.
  Result<Turn> Ask(const Request& request, const RepairTask& task, Topology topology,
                   TimePoint now);
  // Renews a plan's lease, with the part of it that is done, from 0 to 1.
  void Advance(uint64_t ticket, double done, TimePoint now);
  void End(uint64_t ticket);
  void Expire(TimePoint now);

  const Load& backlog() const { return backlog_; }
  size_t tickets() const { return leases_.size(); }

 private:
  static constexpr size_t kUrgencies = 4;

  // The plans on one limit, by urgency.
  using Users = std::array<uint32_t, kUrgencies>;

  // A disk's time at work since it was last idle.
  struct Spell {
    TimePoint start;
    TimePoint last_busy;
  };

  struct Share {
    Load::value_type* limit;  // In `backlog_`, where it stays while it has users.
    uint64_t bytes;
    uint64_t bytes_left;
  };

  struct Lease {
    size_t urgency = 0;
    TimePoint expiry;
    std::vector<Share> shares;
  };

  static size_t UrgencyOf(int priority);
  bool IsOnTrial(const Limit& limit, const Topology& topology, TimePoint now) const;
  // These give seconds, or 0 if there is no need to wait.
  double WaitForLimit(const Limit& limit, size_t urgency, const Topology& topology,
                      TimePoint now) const;
  double WaitForCap(const Limit& limit, int priority, TimePoint now) const;
  Turn Postpone(double seconds, TimePoint now);

  // Returns the most bytes on any one uplink.
  uint64_t BookCaps(const Load& load, TimePoint now);
  void Count(const Request& request, const Load& load, TimePoint now);
  void Release(const Lease& lease);

  double rack_cap_;
  Load backlog_;
  std::unordered_map<const Load::value_type*, Users> users_;
  std::unordered_map<Limit, Spell, Limit::Hash> spells_;
  std::unordered_map<uint64_t, Lease> leases_;  // By ticket.
  // For each uplink, when the cap will have let through all that was admitted.
  std::unordered_map<Limit, TimePoint, Limit::Hash> booked_until_;
  TimePoint last_return_;  // Of those told to wait.
};

}  // namespace stripeline
