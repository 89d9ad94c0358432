#include "coordinator/cluster/history.h"

#include <algorithm>

#include "coordinator/limits.h"

namespace stripeline::coordinator {

void History::Hear(const wire::HeartbeatRequest& heartbeat) {
  for (wire::RepairRecord record : heartbeat.news().records()) {
    record.set_helper(heartbeat.helper().name());
    if (record.route().ByteSizeLong() > kMaxRouteBytes) record.clear_route();
    if (record.ByteSizeLong() > kMaxRepairRecordBytes) continue;
    Entry entry{record.group_id(), std::max(record.units(), 1U), record.SerializeAsString()};
    const std::lock_guard lock(mutex_);
    bytes_ += sizeof(Entry) + entry.record.size();
    entries_.push_back(std::move(entry));
    for (; bytes_ > kMaxHistoryBytes; entries_.pop_front()) {
      bytes_ -= sizeof(Entry) + entries_.front().record.size();
    }
  }
}

void History::Find(int64_t block, wire::StatusReply& reply) const {
  auto& found = *reply.mutable_history();
  const std::lock_guard lock(mutex_);
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (static_cast<uint64_t>(block) - static_cast<uint64_t>(entry->group_id) >= entry->units)
      continue;
    found.Add()->ParseFromString(entry->record);
    if (static_cast<size_t>(found.size()) == kMaxRecordsInReply) break;
  }
  std::reverse(found.begin(), found.end());
}

}  // namespace stripeline::coordinator
