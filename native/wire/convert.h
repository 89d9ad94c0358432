// Between our own types and their messages. Whatever is decoded has been validated.
#pragma once

#include "plan/repair.h"
#include "wire/plan.pb.h"
#include "wire/task.pb.h"

namespace stripeline {

wire::Error Encode(const Error& error);
// A code that this version does not know becomes kProtocol.
Error Decode(const wire::Error& message);

wire::BlockRef Encode(const BlockRef& block);
BlockRef Decode(const wire::BlockRef& message);

wire::Placement Encode(const Placement& placement);
Placement Decode(const wire::Placement& message);

wire::Plan Encode(const Plan& plan);
Result<Plan> Decode(const wire::Plan& message);

Result<Group> Decode(const wire::Group& message);

// Nodes are named by their ids. `max_spares` and `slice_bytes` keep their defaults.
Result<RepairTask> Decode(const wire::RepairTask& message);

// The racks of the task's nodes. An uplink is taken to be as fast as one host's link, and no more.
Topology TopologyOf(const wire::RepairTask& message);

}  // namespace stripeline
