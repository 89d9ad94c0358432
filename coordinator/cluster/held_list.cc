#include "coordinator/cluster/held_list.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"

namespace stripeline::coordinator {
namespace {

constexpr uint32_t kMaxBlockIndex = 255;
constexpr size_t kTimestampBytes = 11;  // The most that HeldGroups::Update can add to a record.

// Hadoop's logs print "blk_id_generation".
std::string_view WithoutGeneration(std::string_view name) {
  constexpr std::string_view kPrefix = "blk_";
  const size_t block = name.rfind(kPrefix);
  if (block == std::string_view::npos) return name;
  return name.substr(0, name.find('_', block + kPrefix.size()));
}

Status Validate(const wire::ResolveGroupRequest& request) {
  if (request.release() == !request.trusted().empty()) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "either name the blocks to trust, or release the group");
  }
  for (const uint32_t index : request.trusted()) {
    if (index <= kMaxBlockIndex) continue;
    return MakeError(ErrorCode::kInvalidArgument, "a block index runs from 0 to {}, not {}",
                     kMaxBlockIndex, index);
  }
  return {};
}

}  // namespace

// A random start tells this process's revisions from the last one's; the top bit leaves room to
// grow.
HeldList::HeldList() : revision_((FreshRandom() >> 1) + 1) {}

Status HeldList::Merge(const wire::HeldGroup& record) {
  const wire::HeldGroup* before = groups_.Find(record.name());
  const bool was_held = before != nullptr && !before->released();
  SL_ASSIGN(const bool changed, groups_.Merge(record));
  if (!changed) return {};
  NoteChange(record.name());
  if (!record.released() && !was_held) {
    Log(LogLevel::kError, "group {} is held, and `stripeline status` gives the remedy: {}",
        record.name(), record.reason());
  } else if (record.released() && was_held) {
    Log(LogLevel::kInfo, "group {} is no longer held", record.name());
  }
  return {};
}

Result<wire::HeldGroup> HeldList::Resolve(const wire::ResolveGroupRequest& request) {
  SL_TRY(Validate(request));
  SL_ASSIGN(wire::HeldGroup record, FindHeld(request.name()));
  const std::set<uint32_t> trusted(request.trusted().begin(), request.trusted().end());
  std::vector<uint32_t> wrong(record.wrong().begin(), record.wrong().end());
  std::erase_if(wrong,
                [&](uint32_t index) { return request.release() || trusted.contains(index); });
  record.mutable_trusted()->Assign(trusted.begin(), trusted.end());
  record.mutable_wrong()->Assign(wrong.begin(), wrong.end());
  record.set_released(request.release());

  // A long reason must not crowd out the operator's answer.
  const size_t bytes = record.ByteSizeLong() + kTimestampBytes;
  if (bytes > HeldGroups::kMaxRecordBytes) {
    const size_t excess = std::min(bytes - HeldGroups::kMaxRecordBytes, record.reason().size());
    record.set_reason(std::string(Clipped(record.reason(), record.reason().size() - excess)));
  }
  SL_ASSIGN(record, groups_.Update(std::move(record)));
  NoteChange(record.name());
  if (request.release()) {
    Log(LogLevel::kWarning, "an operator released group {}", record.name());
  } else {
    Log(LogLevel::kWarning, "an operator trusts blocks {} of group {}", fmt::join(trusted, " "),
        record.name());
  }
  return record;
}

void HeldList::Expire() {
  for (const std::string& name : groups_.Expire()) NoteChange(name);
}

Records::Table HeldList::TakeChanges(bool whole) {
  Records::Table changes;
  if (!whole && changed_.empty()) return changes;
  // A full list drops released records unasked, so removals are found by comparison.
  std::erase_if(taken_, [&](const std::string& name) {
    return groups_.Find(name) == nullptr && changes.emplace(name, "").second;
  });
  for (const auto& [name, record] : groups_.records()) {
    if (!whole && !changed_.contains(name)) continue;
    changes[name] = record.SerializeAsString();
    taken_.insert(name);
  }
  changed_.clear();
  return changes;
}

Result<wire::HeldGroup> HeldList::FindHeld(const std::string& typed_name) const {
  const wire::HeldGroup* exact = groups_.Find(typed_name);
  if (exact != nullptr && !exact->released()) return *exact;

  const std::string wanted(WithoutGeneration(Trimmed(typed_name)));
  const std::string suffix = ":" + wanted;
  const wire::HeldGroup* match = nullptr;
  for (const auto& [name, record] : groups_.records()) {
    if (record.released() || (name != wanted && !name.ends_with(suffix))) continue;
    if (match != nullptr) {
      return MakeError(ErrorCode::kInvalidArgument, "{} may mean {} or {}; give the whole name",
                       wanted, match->name(), name);
    }
    match = &record;
  }
  if (match != nullptr) return *match;
  return MakeError(ErrorCode::kNotFound,
                   "no held group is named {}; `stripeline status` lists the held ones", wanted);
}

void HeldList::NoteChange(const std::string& name) {
  changed_.insert(name);
  ++revision_;
}

}  // namespace stripeline::coordinator
