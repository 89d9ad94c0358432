#pragma once

#include <set>
#include <string>

#include "coordinator/cluster/records.h"
#include "wire/coordinator.pb.h"
#include "wire/held_groups.h"

namespace stripeline::coordinator {

// The coordinator's copy of the held groups, which operators resolve. Not thread-safe.
class HeldList {
 public:
  HeldList();

  // Fails as HeldGroups::Merge does.
  Status Merge(const wire::HeldGroup& record);

  // Trusts or releases a group named "pool:blk_id" or "blk_id", with or without "_generation".
  // kNotFound unless it is held; kInvalidArgument if it is ambiguous or the request is malformed.
  Result<wire::HeldGroup> Resolve(const wire::ResolveGroupRequest& request);

  void Expire();

  // The records that changed since the last call, or all of them.
  Records::Table TakeChanges(bool whole);

  const HeldGroups& groups() const { return groups_; }
  // As HeartbeatReply.held_revision.
  uint64_t revision() const { return revision_; }

 private:
  Result<wire::HeldGroup> FindHeld(const std::string& typed_name) const;
  void NoteChange(const std::string& name);

  HeldGroups groups_;
  uint64_t revision_;
  std::set<std::string> changed_;
  std::set<std::string> taken_;  // The names that the store has, once it has every change.
};

}  // namespace stripeline::coordinator
