#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/cluster/held_list.h"
#include "coordinator/cluster/ledger.h"
#include "coordinator/cluster/records.h"
#include "coordinator/cluster/registry.h"
#include "wire/controls.h"

namespace stripeline::coordinator {

// What a planner needs to know of one registered node.
struct NodeView {
  std::string helper;  // Its helper's name.
  std::string address;
  std::string rack;
  Liveness liveness = Liveness::kDead;
  bool lends_blocks = false;  // Its plugin is attached, and does not leave all work to stock.
  uint64_t last_use = 0;
  bool switched_off = false;
};
using NodeViews = std::map<std::string, NodeView>;  // By the id that was asked for.

struct Census {
  size_t alive_helpers = 0;
  size_t dead_helpers = 0;
  size_t switched_off_helpers = 0;  // These three of those alive.
  size_t stock_helpers = 0;
  size_t detached_helpers = 0;
  int64_t first_certificate_expiry_unix_ms = 0;  // 0 without TLS.
  size_t running_repairs = 0;
  size_t held_groups = 0;
  size_t refused_held_records = 0;  // Since the start.
  Ledger::Counts counts;
};

// All of the coordinator's state, in memory. Safe on any thread; no call waits for Redis.
class Cluster {
 public:
  explicit Cluster(Millis helper_timeout) : registry_(helper_timeout) {}

  // Fails as Registry::Hear does, or on tallies beyond the limits, and then changes nothing.
  Result<wire::HeartbeatReply> Heartbeat(const wire::HeartbeatRequest& request);
  Result<wire::HeldGroup> ResolveGroup(const wire::ResolveGroupRequest& request);
  // Returns all the controls.
  Result<wire::ControlList> ChangeControls(const wire::ControlList& change);
  // The value for everyone, if an operator has set one.
  std::optional<uint64_t> ControlValue(const std::string& key) const;

  // Fills in the helpers, counts, running repairs, jobs, controls and held groups.
  wire::StatusReply Describe() const;
  Census TakeCensus() const;

  // Leaves out the nodes that are not registered.
  NodeViews Locate(const std::vector<std::string>& node_ids) const;
  NodeViews LiveHelpers() const;  // By name.
  // The last of `node_ids` becomes the most recently used source.
  void MarkUsed(const std::vector<std::string>& node_ids);
  std::optional<wire::HeldGroup> HeldRecord(const std::string& group) const;

  void PlaceHelpers(const RackList& racks);
  // Whether the NameNode has yet to list this helper's DataNode.
  bool AwaitsRack(const std::string& helper_name) const;
  size_t HelperCount() const;

  // Applies the passing of time. Call it several times within a helper timeout.
  void Sweep(TimePoint now);

  // Merges an earlier coordinator's records with what has been heard since. Call it at most once.
  void Restore(const Records& stored);
  // The records that changed since the last call, or all of them.
  Records TakeChanges(bool whole);

 private:
  void Apply(const Registry::Changes& changes);
  Status MergeControls(const wire::ControlList& change);
  bool RestoreHelper(const std::string& bytes);
  std::string StoredForm(const std::string& helper_name) const;

  mutable std::mutex mutex_;
  Registry registry_;
  Ledger ledger_;
  HeldList held_;
  Controls controls_;
  bool controls_changed_ = false;
  size_t refused_held_records_ = 0;
  std::set<std::string> changed_helpers_;
  Ledger::Counts taken_retired_;
};

}  // namespace stripeline::coordinator
