#include "coordinator/cluster/registry.h"

#include "base/address.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

// How stale the stored time of a live helper's last heartbeat may get.
constexpr int64_t kLastHeardPrecisionMs = 60'000;
constexpr std::string_view kHadoopDefaultRack = "/default-rack";

Status CheckDialable(const std::string& helper, const char* field, const std::string& text) {
  const Result<Address> address = Address::Parse(text);
  if (!address.ok())
    return address.error().Within(fmt::format("the {} of helper {}", field, helper));
  if (!address->IsWildcard() && address->port != 0) return {};
  return MakeError(ErrorCode::kInvalidArgument, "others cannot dial helper {} at its {} {}", helper,
                   field, text);
}

Status Validate(const wire::HelperInfo& info) {
  if (info.name().empty()) return MakeError(ErrorCode::kInvalidArgument, "a helper needs a name");
  const std::pair<const char*, size_t> lengths[] = {
      {"name", info.name().size()},
      {"rack", info.rack().size()},
      {"address", info.address().size()},
      {"client address", info.client_address().size()},
      {"DataNode id", info.datanode_id().size()},
      {"DataNode address", info.datanode_address().size()},
      {"version", info.version().size()}};
  for (const auto& [field, bytes] : lengths) {
    if (bytes <= kMaxNameBytes) continue;
    return MakeError(ErrorCode::kInvalidArgument, "a helper's {} has {} bytes; the limit is {}",
                     field, bytes, kMaxNameBytes);
  }
  SL_TRY(CheckDialable(info.name(), "address", info.address()));
  if (info.client_address().empty()) return {};
  return CheckDialable(info.name(), "client address", info.client_address());
}

// Leaves out the slots in use, which change with every repair and mean nothing after a restart.
bool StoredAlike(const wire::HelperInfo& a, const wire::HelperInfo& b) {
  return a.rack() == b.rack() && a.address() == b.address() && a.datanode_id() == b.datanode_id() &&
         a.version() == b.version() && a.slots() == b.slots() &&
         a.switched_off() == b.switched_off() && a.stock_reason() == b.stock_reason() &&
         a.client_address() == b.client_address() &&
         a.certificate_expiry_unix_ms() == b.certificate_expiry_unix_ms();
}

void LogChanges(const Helper& before, const wire::HelperInfo& info) {
  if (before.liveness != Liveness::kAlive) {
    Log(LogLevel::kInfo, "helper {} {} at {}, in rack {}", info.name(),
        before.info.name().empty() ? "joined" : "returned", info.address(), info.rack());
  }
  if (info.datanode_id() != before.info.datanode_id()) {
    Log(LogLevel::kInfo, "helper {} serves {}", info.name(),
        info.datanode_id().empty() ? "no DataNode" : "DataNode " + info.datanode_id());
  }
  if (!info.stock_reason().empty() && info.stock_reason() != before.info.stock_reason()) {
    Log(LogLevel::kWarning, "the DataNode of helper {} leaves all work to stock HDFS: {}",
        info.name(), info.stock_reason());
  }
}

std::vector<wire::RunningRepair> RunningOf(const wire::HeartbeatRequest& heartbeat) {
  std::vector<wire::RunningRepair> running;
  for (const wire::RunningRepair& reported : heartbeat.running()) {
    if (running.size() == kMaxRunningPerHelper) break;
    wire::RunningRepair& repair = running.emplace_back();
    repair.set_group(std::string(Clipped(reported.group(), kMaxNameBytes)));
    repair.set_done_bytes(reported.done_bytes());
    repair.set_total_bytes(reported.total_bytes());
    repair.set_helper(heartbeat.helper().name());
    repair.set_purpose(std::string(Clipped(reported.purpose(), kMaxNameBytes)));
    if (reported.route().ByteSizeLong() <= kMaxRouteBytes)
      *repair.mutable_route() = reported.route();
  }
  return running;
}

std::vector<wire::JobCard> JobsOf(const wire::HeartbeatRequest& heartbeat) {
  std::vector<wire::JobCard> jobs;
  for (const wire::JobCard& card : heartbeat.jobs()) {
    if (jobs.size() < kMaxJobsPerHelper && card.ByteSizeLong() <= kMaxReasonBytes)
      jobs.push_back(card);
  }
  return jobs;
}

// A DataNode's rack can change only while it is away, so each attachment calls for a new look.
void KeepNameNodeRack(Helper& helper, wire::HelperInfo& info) {
  if (info.datanode_id().empty()) {
    helper.awaits_rack = false;
  } else if (helper.liveness != Liveness::kAlive ||
             info.datanode_id() != helper.info.datanode_id()) {
    helper.awaits_rack = true;
    if (info.datanode_id() != helper.last_datanode_id) helper.namenode_rack.clear();
  }
  if (!helper.namenode_rack.empty()) info.set_rack(helper.namenode_rack);
}

uint64_t ProcessOf(const wire::HeartbeatRequest& heartbeat) {
  for (const wire::Tally& tally : heartbeat.tallies()) {
    if (tally.origin() == "helper") return tally.instance();
  }
  return 0;
}

void MarkDead(Helper& helper) {
  helper.liveness = Liveness::kDead;
  helper.running.clear();
  helper.jobs.clear();
  helper.info.set_slots_in_use(0);
}

}  // namespace

Result<Registry::Changes> Registry::Hear(const wire::HeartbeatRequest& heartbeat, TimePoint now) {
  SL_TRY(Validate(heartbeat.helper()));
  wire::HelperInfo info = heartbeat.helper();
  info.DiscardUnknownFields();
  info.set_stock_reason(std::string(Clipped(info.stock_reason(), kMaxReasonBytes)));

  Changes changes;
  if (!helpers_.contains(info.name())) SL_TRY(MakeRoom(changes));
  Helper& helper = helpers_[info.name()];
  const bool alive = helper.liveness == Liveness::kAlive;
  // A helper that listens on a wildcard takes its DataNode's host while that is attached.
  const uint64_t process = ProcessOf(heartbeat);
  const bool is_same_process = process != 0 && process == helper.process;
  if (alive && !is_same_process && helper.info.address() != info.address()) {
    return MakeError(ErrorCode::kAlreadyExists,
                     "the helper at {} cannot be named {}: the live helper at {} has that name; "
                     "give each helper a name of its own",
                     info.address(), info.name(), helper.info.address());
  }

  KeepNameNodeRack(helper, info);
  const int64_t unix_ms = UnixMillis();
  if (!alive || heartbeat.stopping() || !StoredAlike(helper.info, info) ||
      unix_ms / kLastHeardPrecisionMs != helper.last_heard_unix_ms / kLastHeardPrecisionMs) {
    changes.updated.push_back(info.name());
  }
  if (!heartbeat.stopping()) LogChanges(helper, info);
  const bool has_moved =
      helper.info.address() != info.address() || helper.info.rack() != info.rack();
  helper.info = std::move(info);
  if (has_moved) Relist(helper);
  helper.running = RunningOf(heartbeat);
  helper.jobs = JobsOf(heartbeat);
  helper.liveness = Liveness::kAlive;
  helper.process = process;
  helper.last_heard = now;
  helper.last_heard_unix_ms = unix_ms;
  BindDataNode(helper, helper.info.datanode_id(), changes);
  if (heartbeat.stopping()) {
    Log(LogLevel::kInfo, "helper {} stopped", helper.info.name());
    MarkDead(helper);
  }
  return changes;
}

Registry::Changes Registry::Sweep(TimePoint now) {
  Changes changes;
  std::vector<std::string> long_dead;
  for (auto& [name, helper] : helpers_) {
    const auto silence = now - helper.last_heard;
    if (silence > kForgetAfter) {
      long_dead.push_back(name);
    } else if (silence > helper_timeout_ && helper.liveness != Liveness::kDead) {
      Log(LogLevel::kWarning, "helper {} at {} is dead: no heartbeat for {}", name,
          helper.info.address(), FormatDuration(helper_timeout_));
      MarkDead(helper);
      changes.updated.push_back(name);
    }
  }
  for (const std::string& name : long_dead) Forget(name, changes);
  return changes;
}

bool Registry::Restore(Helper stored, TimePoint now) {
  const std::string name = stored.info.name();
  const std::string datanode_id = std::exchange(stored.last_datanode_id, "");
  if (!Validate(stored.info).ok()) return false;
  if (!helpers_.contains(name) && helpers_.size() >= kMaxHelpers) return false;
  stored.last_heard = now;
  stored.info.set_slots_in_use(0);
  Helper& helper = helpers_.try_emplace(name, std::move(stored)).first->second;
  Relist(helper);
  if (helper.last_datanode_id.empty() && !names_by_datanode_.contains(datanode_id)) {
    Changes none;
    BindDataNode(helper, datanode_id, none);
  }
  return true;
}

Registry::Changes Registry::Place(const RackList& racks) {
  Changes changes;
  for (auto& [name, helper] : helpers_) {
    const auto found = racks.find(LowerCase(helper.info.datanode_address()));
    if (found == racks.end() || found->first.empty() || found->second.size() > kMaxNameBytes)
      continue;
    helper.awaits_rack = false;
    const std::string rack = found->second == kHadoopDefaultRack ? "" : found->second;
    if (std::exchange(helper.namenode_rack, rack) == rack) continue;
    changes.updated.push_back(name);
    if (rack.empty()) continue;  // Its next heartbeat brings its setting back.
    Log(LogLevel::kInfo, "the NameNode has helper {} in rack {}", name, rack);
    helper.info.set_rack(rack);
    Relist(helper);
  }
  return changes;
}

const Helper* Registry::FindNode(const std::string& id) const {
  const auto bound = names_by_datanode_.find(id);
  const auto found = helpers_.find(bound == names_by_datanode_.end() ? id : bound->second);
  return found == helpers_.end() ? nullptr : &found->second;
}

void Registry::MarkUsed(const std::string& node_id) {
  if (const Helper* helper = FindNode(node_id)) helpers_.at(helper->info.name()).last_use = ++uses_;
}

void Registry::TellDirectory(const wire::DirectoryMark& mark, wire::HeartbeatReply& reply) const {
  const uint64_t known = mark.instance() == directory_instance_ ? mark.changes() : 0;
  reply.mutable_directory_mark()->set_instance(directory_instance_);
  reply.mutable_directory_mark()->set_changes(directory_changes_);
  if (known == directory_changes_) return;
  for (const auto& [name, helper] : helpers_) {
    if (helper.listed_at > known) reply.mutable_directory()->append(helper.listing);
  }
}

void Registry::Relist(Helper& helper) {
  wire::DirectoryPart part;
  wire::Node& named = *part.add_nodes();
  named.set_id(helper.info.name());
  named.set_helper_address(helper.info.address());
  if (!helper.last_datanode_id.empty()) (*part.add_nodes() = named).set_id(helper.last_datanode_id);
  named.set_rack(helper.info.rack());
  helper.listing = part.SerializeAsString();
  helper.listed_at = ++directory_changes_;
}

Status Registry::MakeRoom(Changes& changes) {
  if (helpers_.size() < kMaxHelpers) return {};
  const Helper* longest_dead = nullptr;
  for (const auto& [name, helper] : helpers_) {
    if (helper.liveness != Liveness::kDead) continue;
    if (longest_dead == nullptr || helper.last_heard < longest_dead->last_heard) {
      longest_dead = &helper;
    }
  }
  if (longest_dead == nullptr) {
    return MakeError(ErrorCode::kBusy, "the coordinator has its limit of {} helpers", kMaxHelpers);
  }
  Forget(longest_dead->info.name(), changes);
  return {};
}

void Registry::Forget(const std::string& name, Changes& changes) {
  Log(LogLevel::kInfo, "forgetting the dead helper {}", name);
  changes.forgotten.push_back(name);
  const auto found = helpers_.find(name);
  names_by_datanode_.erase(found->second.last_datanode_id);
  helpers_.erase(found);
}

// A DataNode belongs to the helper that reported it last.
void Registry::BindDataNode(Helper& helper, const std::string& datanode_id, Changes& changes) {
  if (datanode_id.empty() || datanode_id == helper.last_datanode_id) return;
  names_by_datanode_.erase(helper.last_datanode_id);
  std::string& owner = names_by_datanode_[datanode_id];
  if (!owner.empty()) {
    helpers_.at(owner).last_datanode_id.clear();
    Relist(helpers_.at(owner));
    changes.updated.push_back(owner);
  }
  owner = helper.info.name();
  helper.last_datanode_id = datanode_id;
  Relist(helper);
  changes.updated.push_back(owner);
}

}  // namespace stripeline::coordinator
