#include "coordinator/testing/messages.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/version.h"

namespace stripeline::coordinator {

wire::Tally MakeTally(uint64_t instance, const std::map<std::string, uint64_t>& counts,
                      const std::string& origin) {
  wire::Tally tally;
  tally.set_origin(origin);
  tally.set_instance(instance);
  tally.mutable_counts()->insert(counts.begin(), counts.end());
  return tally;
}

wire::HeartbeatRequest MakeHeartbeat(const std::string& name) {
  wire::HeartbeatRequest request;
  request.set_protocol_version(kProtocolVersion);
  wire::HelperInfo& helper = *request.mutable_helper();
  helper.set_name(name);
  helper.set_rack("/rack");
  helper.set_address(name + ":9890");
  helper.set_datanode_id("dn-" + name);
  return request;
}

wire::HeartbeatRequest MakeHeartbeat(const std::string& name, uint64_t instance,
                                     uint64_t pipelined) {
  wire::HeartbeatRequest request = MakeHeartbeat(name);
  *request.add_tallies() = MakeTally(instance, {{"repairs.pipelined", pipelined}});
  return request;
}

wire::HeldGroup MakeHeld(const std::string& name) {
  wire::HeldGroup record;
  record.set_name(name);
  record.set_updated_unix_ms(UnixMillis());
  record.set_reason("its survivors disagree");
  return record;
}

wire::HeartbeatRequest MakeHoldingHeartbeat(const std::string& group) {
  wire::HeartbeatRequest request = MakeHeartbeat("holder");
  *request.add_held() = MakeHeld(group);
  return request;
}

wire::PlanRepairRequest MakePlanRequest() {
  wire::PlanRepairRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_max_spares(255);
  wire::RepairTask& task = *request.mutable_task();
  wire::Group& group = *task.mutable_group();
  group.set_store("hdfs");
  group.set_pool("pool");
  group.set_id(16);
  group.set_code("rs-6-3");
  group.set_cell_bytes(kMiB);
  group.set_data_bytes(12 * kMiB);
  task.add_targets()->mutable_node()->set_id("dn-h0");
  for (int index = 1; index < 9; ++index) {
    wire::Holder& survivor = *task.add_survivors();
    survivor.set_index(index);
    survivor.mutable_node()->set_id("dn-h" + std::to_string(index));
  }
  return request;
}

}  // namespace stripeline::coordinator
