#include "wire/held_groups.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace stripeline {
namespace {

using Records = std::map<std::string, wire::HeldGroup>;

bool HasExpired(const wire::HeldGroup& record, int64_t now_ms) {
  return record.released() &&
         record.updated_unix_ms() < now_ms - HeldGroups::kReleasedLifetime.count();
}

// Of two records of one instant, the one that holds the group wins: that is the safe mistake.
auto Precedence(const wire::HeldGroup& record) {
  return std::make_tuple(record.updated_unix_ms(), !record.released(), record.SerializeAsString());
}

bool ForgetOldestReleased(Records& records) {
  const auto oldest =
      std::min_element(records.begin(), records.end(), [](const auto& a, const auto& b) {
        return std::make_pair(!a.second.released(), a.second.updated_unix_ms()) <
               std::make_pair(!b.second.released(), b.second.updated_unix_ms());
      });
  if (oldest == records.end() || !oldest->second.released()) return false;
  records.erase(oldest);
  return true;
}

}  // namespace

Result<bool> HeldGroups::Merge(const wire::HeldGroup& record) {
  if (record.name().empty()) {
    return MakeError(ErrorCode::kInvalidArgument, "the record of a held group has no name");
  }
  if (record.ByteSizeLong() > kMaxRecordBytes) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "the record of a held group has {} bytes, more than the limit of {}",
                     record.ByteSizeLong(), kMaxRecordBytes);
  }
  if (HasExpired(record, UnixMillis())) return false;

  if (const wire::HeldGroup* present = Find(record.name())) {
    if (Precedence(record) <= Precedence(*present)) return false;
  } else if (records_.size() >= kMaxRecords && !ForgetOldestReleased(records_)) {
    return MakeError(ErrorCode::kBusy, "{} groups are held already; resolve some of them",
                     kMaxRecords);
  }
  records_[record.name()] = record;
  return true;
}

Result<wire::HeldGroup> HeldGroups::Update(wire::HeldGroup record) {
  int64_t stamp_ms = UnixMillis();
  if (const wire::HeldGroup* present = Find(record.name())) {
    if (present->updated_unix_ms() == std::numeric_limits<int64_t>::max()) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "no time is later than that of the record of {}", record.name());
    }
    stamp_ms = std::max(stamp_ms, present->updated_unix_ms() + 1);
  }
  record.set_updated_unix_ms(stamp_ms);
  SL_TRY(Merge(record));
  return record;
}

std::vector<std::string> HeldGroups::Expire() {
  const int64_t now_ms = UnixMillis();
  std::vector<std::string> expired;
  for (const auto& [name, record] : records_) {
    if (HasExpired(record, now_ms)) expired.push_back(name);
  }
  for (const std::string& name : expired) records_.erase(name);
  return expired;
}

const wire::HeldGroup* HeldGroups::Find(const std::string& name) const {
  const auto found = records_.find(name);
  return found == records_.end() ? nullptr : &found->second;
}

}  // namespace stripeline
