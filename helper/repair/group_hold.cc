#include "helper/repair/group_hold.h"

#include "base/text.h"

#include <algorithm>
#include <set>

namespace stripeline {
namespace {

using IndexField = google::protobuf::RepeatedField<uint32_t>;

constexpr size_t kMaxReasonBytes = HeldGroups::kMaxRecordBytes / 4;

void Change(IndexField& field, const Indices& added, const Indices& removed = {}) {
  std::set<uint32_t> indices(field.begin(), field.end());
  indices.insert(added.begin(), added.end());
  for (const int index : removed) indices.erase(index);
  field.Assign(indices.begin(), indices.end());
}

std::string Serialized(const std::optional<wire::HeldGroup>& record) {
  return record ? record->SerializeAsString() : "";
}

}  // namespace

GroupHold::GroupHold(HeldLedger& ledger, std::string name)
    : ledger_(ledger), name_(std::move(name)) {
  Refresh();
}

bool GroupHold::Refresh() {
  std::optional<wire::HeldGroup> latest = ledger_.Find(name_);
  if (Serialized(latest) == last_seen_) return false;
  last_seen_ = Serialized(latest);
  record_ = std::move(latest);
  return true;
}

bool GroupHold::MayUse(int index) const {
  return !names_trusted() ||
         std::count(record_->trusted().begin(), record_->trusted().end(), index) > 0;
}

Indices GroupHold::AbsentParties(const Indices& heard) const {
  if (!held() || names_trusted()) return {};
  IndexField absent = record_->disputed();
  Change(absent, {}, heard);
  return {absent.begin(), absent.end()};
}

void GroupHold::Doubt(const std::string& reason, const Indices& parties) {
  wire::HeldGroup& record = Edit(reason);
  // A doubt about the pipeline alone takes no block's trust away.
  if (!parties.empty()) record.clear_trusted();
  Change(*record.mutable_disputed(), parties);
  Record();
}

void GroupHold::NameWrong(const std::string& reason, const Indices& trusted, const Indices& wrong) {
  wire::HeldGroup& record = Edit(reason);
  record.clear_disputed();
  record.mutable_trusted()->Assign(trusted.begin(), trusted.end());
  Change(*record.mutable_wrong(), wrong);
  Record();
}

void GroupHold::NoteRebuilt(const Indices& agreeing, const Indices& rebuilt) {
  if (!held() || rebuilt.empty()) return;
  record_->set_released(!names_trusted() && record_->wrong().empty());
  record_->clear_disputed();
  Change(*record_->mutable_trusted(), agreeing);
  Change(*record_->mutable_trusted(), rebuilt);
  Change(*record_->mutable_wrong(), {}, {record_->trusted().begin(), record_->trusted().end()});
  Record();
  if (record_->released()) record_.reset();
}

wire::HeldGroup& GroupHold::Edit(const std::string& reason) {
  if (!record_) record_.emplace().set_name(name_);
  record_->set_reason(std::string(Clipped(reason, kMaxReasonBytes)));
  return *record_;
}

void GroupHold::Record() {
  ledger_.Hold(*record_);
  last_seen_ = Serialized(ledger_.Find(name_));
}

}  // namespace stripeline
