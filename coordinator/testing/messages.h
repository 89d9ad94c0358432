// Well-formed requests, for tests to vary.
#pragma once

#include <map>
#include <string>

#include "wire/coordinator.pb.h"

namespace stripeline::coordinator {

wire::Tally MakeTally(uint64_t instance, const std::map<std::string, uint64_t>& counts,
                      const std::string& origin = "helper");

// From helper `name` at "<name>:9890", which serves DataNode "dn-<name>". Nobody dials it.
wire::HeartbeatRequest MakeHeartbeat(const std::string& name);
// The same, from one process that has rebuilt `pipelined` blocks.
wire::HeartbeatRequest MakeHeartbeat(const std::string& name, uint64_t instance,
                                     uint64_t pipelined);

wire::HeldGroup MakeHeld(const std::string& name);
// A heartbeat of helper "holder" with one such record.
wire::HeartbeatRequest MakeHoldingHeartbeat(const std::string& group);

// For block 0 of the RS-6-3 group "pool:blk_16". Block i is on "dn-h<i>", and the target is
// "dn-h0".
wire::PlanRepairRequest MakePlanRequest();

}  // namespace stripeline::coordinator
