#pragma once

#include <set>

#include "volume/group/succession.h"
#include "volume/group/term.h"
#include "volume/placement.h"

namespace stripeline::volume {

// One member's attempt to begin an epoch, as one round of Paxos:
//
// 1. A majority promises the epoch, which ends the last one and seals its logs.
// 2. The candidate settles the batch that was under way, and finds spares for members that are
// gone.
// 3. The new holders of each log make their copies whole and equal.
// 4. A majority accepts the configuration: of the old members too, if any has changed.
// 5. Once all leases have run out, the members that are present begin.
class Election {
 public:
  enum class Outcome { kWon, kYielded, kRetired, kRemoved };

  // `seen_epoch` is the highest that it knows to be promised, and is kept up to date. The logs of
  // the slots in `salvage` start again empty if no copy is in reach.
  Election(Context& context, std::shared_ptr<Replica> replica, uint64_t& seen_epoch, Mask salvage);

  // It gives way if it finds no copy of a log that other members can reach. It does so once after
  // each epoch, and notes that in `yielded_after`.
  Task<Result<Outcome>> Run(uint64_t& yielded_after);

 private:
  Task<Status> Canvass(uint64_t epoch);
  Request CanvassRequest() const;
  Task<Status> AskForPromise(Member member, uint64_t epoch);
  Promises PromisesOf(const google::protobuf::RepeatedPtrField<Member>& members) const;
  Task<Status> LeaveOutEstranged();
  std::optional<uint64_t> MostEstranged() const;
  bool OthersReachALostLog() const;
  bool HasOnlyCopy(const Promise& promise) const;
  Status CheckMajorities() const;
  Task<Status> Replace(Config& next, const Promises& promises, const Inheritance& inheritance);
  Task<Status> AlignLog(Config& next, int slot, LogInheritance log, uint64_t cut);
  Task<Status> Install(const Config& next);
  Task<Result<Reply>> Call(Member to, int slot, Request request);

  Context& context_;
  const std::shared_ptr<Replica> replica_;
  const Geometry& geometry_;
  uint64_t& seen_epoch_;
  const Mask salvage_;
  uint64_t epoch_ = 0;
  Config last_;
  std::set<uint64_t> asked_;    // Nodes.
  std::set<uint64_t> emptied_;  // They answer, but have lost their part of the group.
  std::map<uint64_t, Promise> granted_;
  std::map<uint64_t, TimePoint> leases_;
  bool removed_ = false;
};

// Live helpers with room that are not members of `config`, except for those in `emptied`.
Task<Members> FindSpares(Context& context, Config config, std::set<uint64_t> emptied);

// Whether another node may take `slot`. One that may hold the only copy of a log keeps it.
bool MayReplace(const Peers& peers, const Config& config, int slot);

}  // namespace stripeline::volume
