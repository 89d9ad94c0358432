#include "coordinator/cluster/cluster.h"

#include <bit>

#include "base/log.h"
#include "base/text.h"
#include "coordinator/cluster/stored.pb.h"
#include "coordinator/limits.h"

namespace stripeline::coordinator {
namespace {

Status ValidateTallies(const wire::HeartbeatRequest& request) {
  if (static_cast<size_t>(request.tallies_size()) > kMaxTalliesPerHeartbeat) {
    return MakeError(ErrorCode::kInvalidArgument, "a heartbeat has {} tallies; the limit is {}",
                     request.tallies_size(), kMaxTalliesPerHeartbeat);
  }
  for (const wire::Tally& tally : request.tallies()) {
    if (tally.origin().size() <= kMaxNameBytes) continue;
    return MakeError(ErrorCode::kInvalidArgument, "a tally's origin has {} bytes; the limit is {}",
                     tally.origin().size(), kMaxNameBytes);
  }
  return {};
}

NodeView ViewOf(const Helper& helper) {
  const wire::HelperInfo& info = helper.info;
  return {.helper = info.name(),
          .address = info.address(),
          .rack = info.rack(),
          .liveness = helper.liveness,
          .lends_blocks =
              !info.datanode_id().empty() && info.stock_reason().empty() && !info.switched_off(),
          .last_use = helper.last_use,
          .switched_off = info.switched_off()};
}

void AddJobs(const std::vector<wire::JobCard>& cards,
             std::map<std::pair<std::string, uint64_t>, wire::JobCard>& jobs) {
  for (const wire::JobCard& card : cards) {
    const std::pair key(card.kind(), card.id());
    if (jobs.size() >= kMaxJobsInStatus && !jobs.contains(key)) continue;
    wire::JobCard& job = jobs[key];
    const uint32_t running = job.running_groups() + card.running_groups();
    if (card.done_bytes() >= job.done_bytes()) job = card;
    job.set_running_groups(running);
  }
}

}  // namespace

Result<wire::HeartbeatReply> Cluster::Heartbeat(const wire::HeartbeatRequest& request) {
  SL_TRY(ValidateTallies(request));
  const std::string& name = request.helper().name();
  const std::lock_guard lock(mutex_);
  SL_ASSIGN(const Registry::Changes changes, registry_.Hear(request, Clock::now()));
  Apply(changes);
  for (const wire::Tally& tally : request.tallies()) {
    if (ledger_.Report(name, tally)) changed_helpers_.insert(name);
  }
  for (const wire::HeldGroup& record : request.held()) {
    // The helper still holds the group, and should not look dead because of it.
    const Status merged = held_.Merge(record);
    if (!merged.ok() && std::has_single_bit(++refused_held_records_)) {
      Log(LogLevel::kError, "cannot list a group that helper {} holds ({} so far): {}", name,
          refused_held_records_, Clipped(merged.error().message, kMaxReasonBytes));
    }
  }

  if (request.has_controls()) std::ignore = MergeControls(request.controls());

  wire::HeartbeatReply reply;
  if (request.controls_digest() != controls_.digest()) *reply.mutable_controls() = controls_.List();
  registry_.TellDirectory(request.directory_mark(), reply);
  reply.set_held_revision(held_.revision());
  if (request.held_revision() != held_.revision()) {
    for (const auto& [group, record] : held_.groups().records()) *reply.add_held() = record;
  }
  return reply;
}

Result<wire::HeldGroup> Cluster::ResolveGroup(const wire::ResolveGroupRequest& request) {
  const std::lock_guard lock(mutex_);
  return held_.Resolve(request);
}

Result<wire::ControlList> Cluster::ChangeControls(const wire::ControlList& change) {
  const std::lock_guard lock(mutex_);
  SL_TRY(MergeControls(change));
  return controls_.List();
}

Status Cluster::MergeControls(const wire::ControlList& change) {
  SL_ASSIGN(const bool changed, controls_.Merge(change));
  controls_changed_ |= changed;
  return {};
}

std::optional<uint64_t> Cluster::ControlValue(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  return controls_.ValueOf(key, "");
}

wire::StatusReply Cluster::Describe() const {
  wire::StatusReply reply;
  std::map<std::pair<std::string, uint64_t>, wire::JobCard> jobs;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, helper] : registry_.helpers()) {
    wire::HelperStatus& status = *reply.add_helpers();
    *status.mutable_helper() = helper.info;
    status.set_alive(helper.liveness == Liveness::kAlive);
    status.set_rack_from_namenode(!helper.namenode_rack.empty());
    status.set_last_heard_unix_ms(helper.last_heard_unix_ms);
    for (const wire::RunningRepair& repair : helper.running) {
      if (static_cast<size_t>(reply.running_size()) == kMaxRunningInStatus) break;
      *reply.add_running() = repair;
    }
    AddJobs(helper.jobs, jobs);
  }
  for (const auto& [key, job] : jobs) *reply.add_jobs() = job;
  *reply.mutable_controls() = controls_.List();
  reply.mutable_counts()->insert(ledger_.totals().begin(), ledger_.totals().end());
  for (const auto& [name, record] : held_.groups().records()) {
    if (!record.released()) *reply.add_held() = record;
  }
  return reply;
}

Census Cluster::TakeCensus() const {
  const std::lock_guard lock(mutex_);
  Census census{.refused_held_records = refused_held_records_, .counts = ledger_.totals()};
  size_t detached = 0;
  for (const auto& [name, helper] : registry_.helpers()) {
    census.alive_helpers += helper.liveness == Liveness::kAlive ? 1 : 0;
    census.dead_helpers += helper.liveness == Liveness::kDead ? 1 : 0;
    if (helper.liveness != Liveness::kAlive) continue;
    census.running_repairs += helper.running.size();
    census.switched_off_helpers += helper.info.switched_off() ? 1 : 0;
    census.stock_helpers += helper.info.stock_reason().empty() ? 0 : 1;
    detached += helper.info.datanode_id().empty() ? 1 : 0;
    int64_t& first = census.first_certificate_expiry_unix_ms;
    const int64_t expiry = helper.info.certificate_expiry_unix_ms();
    if (expiry != 0 && (first == 0 || expiry < first)) first = expiry;
  }
  // If none has a DataNode, they are helpers of plain stores.
  if (detached < census.alive_helpers) census.detached_helpers = detached;
  for (const auto& [name, record] : held_.groups().records()) {
    census.held_groups += record.released() ? 0 : 1;
  }
  return census;
}

NodeViews Cluster::Locate(const std::vector<std::string>& node_ids) const {
  NodeViews views;
  const std::lock_guard lock(mutex_);
  for (const std::string& id : node_ids) {
    const Helper* helper = registry_.FindNode(id);
    if (helper != nullptr) views[id] = ViewOf(*helper);
  }
  return views;
}

NodeViews Cluster::LiveHelpers() const {
  NodeViews views;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, helper] : registry_.helpers()) {
    if (helper.liveness == Liveness::kAlive) views[name] = ViewOf(helper);
  }
  return views;
}

void Cluster::MarkUsed(const std::vector<std::string>& node_ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : node_ids) registry_.MarkUsed(id);
}

std::optional<wire::HeldGroup> Cluster::HeldRecord(const std::string& group) const {
  const std::lock_guard lock(mutex_);
  const wire::HeldGroup* record = held_.groups().Find(group);
  return record == nullptr ? std::nullopt : std::optional(*record);
}

void Cluster::PlaceHelpers(const RackList& racks) {
  const std::lock_guard lock(mutex_);
  Apply(registry_.Place(racks));
}

bool Cluster::AwaitsRack(const std::string& helper_name) const {
  const std::lock_guard lock(mutex_);
  const auto found = registry_.helpers().find(helper_name);
  return found != registry_.helpers().end() && found->second.awaits_rack;
}

size_t Cluster::HelperCount() const {
  const std::lock_guard lock(mutex_);
  return registry_.helpers().size();
}

void Cluster::Sweep(TimePoint now) {
  const std::lock_guard lock(mutex_);
  Apply(registry_.Sweep(now));
  held_.Expire();
}

void Cluster::Restore(const Records& stored) {
  const std::lock_guard lock(mutex_);
  size_t skipped = 0;
  for (const auto& [name, bytes] : stored.helpers) {
    if (!RestoreHelper(bytes)) ++skipped;
  }
  for (const auto& [name, bytes] : stored.held) {
    wire::HeldGroup record;
    if (!record.ParseFromString(bytes) || !held_.Merge(record).ok()) ++skipped;
  }
  for (const auto& [name, bytes] : stored.controls) {
    wire::ControlList list;
    if (!list.ParseFromString(bytes) || !MergeControls(list).ok()) ++skipped;
  }
  Ledger::Counts retired;
  for (const auto& [key, digits] : stored.retired_counts) {
    if (const std::optional<uint64_t> count = ParseUnsigned(digits)) {
      retired[key] = *count;
    } else {
      ++skipped;
    }
  }
  ledger_.FinishRestore(retired);
  if (skipped > 0) {
    Log(LogLevel::kWarning, "dropped {} records in Redis that are damaged or over a limit",
        skipped);
  }
}

Records Cluster::TakeChanges(bool whole) {
  const std::lock_guard lock(mutex_);
  Records changes{.held = held_.TakeChanges(whole), .whole = whole};
  if (whole) {
    for (const auto& [name, helper] : registry_.helpers()) changed_helpers_.insert(name);
  }
  for (const std::string& name : std::exchange(changed_helpers_, {})) {
    changes.helpers[name] = StoredForm(name);
  }
  if ((std::exchange(controls_changed_, false) || whole) && controls_.digest() != 0) {
    changes.controls["all"] = controls_.List().SerializeAsString();
  }
  if (whole || taken_retired_ != ledger_.retired()) {
    taken_retired_ = ledger_.retired();
    for (const auto& [key, count] : taken_retired_) {
      changes.retired_counts[key] = std::to_string(count);
    }
  }
  return changes;
}

void Cluster::Apply(const Registry::Changes& changes) {
  changed_helpers_.insert(changes.updated.begin(), changes.updated.end());
  for (const std::string& name : changes.forgotten) {
    ledger_.Forget(name);
    changed_helpers_.insert(name);
  }
}

bool Cluster::RestoreHelper(const std::string& bytes) {
  StoredHelper stored;
  if (!stored.ParseFromString(bytes)) return false;
  Helper helper{.info = stored.info(),
                .namenode_rack = stored.rack_from_namenode() ? stored.info().rack() : "",
                .last_datanode_id = stored.last_datanode_id(),
                .last_heard_unix_ms = stored.last_heard_unix_ms()};
  if (!registry_.Restore(std::move(helper), Clock::now())) return false;
  ledger_.Restore(stored.info().name(), {stored.tallies().begin(), stored.tallies().end()});
  return true;
}

std::string Cluster::StoredForm(const std::string& helper_name) const {
  const auto found = registry_.helpers().find(helper_name);
  if (found == registry_.helpers().end()) return "";
  StoredHelper stored;
  *stored.mutable_info() = found->second.info;
  stored.set_last_datanode_id(found->second.last_datanode_id);
  stored.set_rack_from_namenode(!found->second.namenode_rack.empty());
  stored.set_last_heard_unix_ms(found->second.last_heard_unix_ms);
  for (wire::Tally& tally : ledger_.TalliesOf(helper_name))
    *stored.add_tallies() = std::move(tally);
  return stored.SerializeAsString();
}

}  // namespace stripeline::coordinator
