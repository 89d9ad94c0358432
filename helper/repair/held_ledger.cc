#include "helper/repair/held_ledger.h"

#include "base/log.h"
#include "helper/state_file.h"
#include "wire/peer.pb.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kHeld = {"stripeline_held_groups",
                                   "Groups whose survivors disagree. Any is an alarm."};
constexpr size_t kRecordsPerHeartbeat = 500;

bool Same(const wire::HeldGroup& a, const wire::HeldGroup& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

}  // namespace

Result<std::unique_ptr<HeldLedger>> HeldLedger::Open(std::string path, Metrics& metrics) {
  std::unique_ptr<HeldLedger> ledger(new HeldLedger(std::move(path), metrics));
  SL_TRY(ledger->Load());
  ledger->UpdateGauge();
  return ledger;
}

std::optional<wire::HeldGroup> HeldLedger::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const wire::HeldGroup* record = groups_.Find(name);
  if (record == nullptr || record->released()) return std::nullopt;
  return *record;
}

void HeldLedger::Hold(wire::HeldGroup record) {
  const std::lock_guard lock(mutex_);
  const std::string name = record.name();
  const Result<wire::HeldGroup> stamped = groups_.Update(std::move(record));
  if (!stamped.ok()) {
    Log(LogLevel::kError, "cannot remember {}: {}", name, stamped.error().message);
    return;
  }
  unshared_.insert(name);
  Announce({*stamped});
}

void HeldLedger::Merge(const Records& records, bool complete) {
  const std::lock_guard lock(mutex_);
  groups_.Expire();
  if (complete) {
    for (const auto& [name, record] : groups_.records()) unshared_.insert(name);
  }
  Records changed;
  for (const wire::HeldGroup& record : records) {
    const Result<bool> merged = groups_.Merge(record);
    if (merged.ok() && *merged) changed.push_back(record);
    const wire::HeldGroup* kept = groups_.Find(record.name());
    if (kept == nullptr || Same(*kept, record)) unshared_.erase(record.name());
  }
  if (!changed.empty()) Announce(changed);
}

HeldLedger::Records HeldLedger::Unshared() const {
  const std::lock_guard lock(mutex_);
  Records records;
  for (const std::string& name : unshared_) {
    if (const wire::HeldGroup* record = groups_.Find(name)) records.push_back(*record);
    if (records.size() == kRecordsPerHeartbeat) break;
  }
  return records;
}

void HeldLedger::MarkShared(const Records& records) {
  const std::lock_guard lock(mutex_);
  for (const wire::HeldGroup& record : records) {
    const wire::HeldGroup* kept = groups_.Find(record.name());
    if (kept == nullptr || Same(*kept, record)) unshared_.erase(record.name());
  }
}

uint64_t HeldLedger::Subscribe(Listener listener) {
  const std::lock_guard lock(mutex_);
  Records all;
  for (const auto& [name, record] : groups_.records()) all.push_back(record);
  listener(all);
  listeners_.emplace(++last_subscription_, std::move(listener));
  return last_subscription_;
}

void HeldLedger::Unsubscribe(uint64_t subscription) {
  const std::lock_guard lock(mutex_);
  listeners_.erase(subscription);
}

Status HeldLedger::Load() {
  wire::HeldGroupList list;
  SL_TRY(ReadStateFile(path_, list));
  for (const wire::HeldGroup& record : list.groups()) SL_TRY(groups_.Merge(record));
  return {};
}

Status HeldLedger::Save() const {
  wire::HeldGroupList list;
  for (const auto& [name, record] : groups_.records()) *list.add_groups() = record;
  return WriteStateFile(path_, list);
}

void HeldLedger::Announce(const Records& changed) {
  // Released records expire, and give way when the list is full.
  std::erase_if(unshared_,
                [this](const std::string& name) { return groups_.Find(name) == nullptr; });
  for (const auto& [subscription, listener] : listeners_) listener(changed);
  UpdateGauge();
  if (const Status saved = Save(); !saved.ok()) {
    Log(LogLevel::kError, "cannot save the held groups to {}: {}", path_, saved.error().message);
  }
}

void HeldLedger::UpdateGauge() {
  const auto held = std::count_if(groups_.records().begin(), groups_.records().end(),
                                  [](const auto& entry) { return !entry.second.released(); });
  metrics_.Set(kHeld, static_cast<double>(held));
}

}  // namespace stripeline
