#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "wire/task.pb.h"

namespace stripeline {

// The records of groups whose survivors disagree. Helpers and the coordinator each keep one and
// merge the others' into it, so the records outlive the loss of either. Not thread-safe.
class HeldGroups {
 public:
  static constexpr size_t kMaxRecords = 10000;
  static constexpr size_t kMaxRecordBytes = 1024;
  // How long a released record stays, to outvote the copy of a helper that was down.
  static constexpr Millis kReleasedLifetime = std::chrono::hours(7 * 24);

  // Keeps the later of `record` and the present one, breaking ties alike everywhere, and returns
  // whether anything changed. A released record past its lifetime is ignored. kInvalidArgument if
  // it is too long or has no name; kBusy if the list is full even without its released records.
  Result<bool> Merge(const wire::HeldGroup& record);

  // Stamps `record` with the present time, or later than the record it replaces, and merges it.
  Result<wire::HeldGroup> Update(wire::HeldGroup record);

  // Forgets released records past their lifetime, and returns their names.
  std::vector<std::string> Expire();

  // Null if there is no record. A released one is returned too.
  const wire::HeldGroup* Find(const std::string& name) const;
  const std::map<std::string, wire::HeldGroup>& records() const { return records_; }

 private:
  std::map<std::string, wire::HeldGroup> records_;
};

}  // namespace stripeline
