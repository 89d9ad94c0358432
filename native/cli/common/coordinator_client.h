// Single calls to the coordinator. Each has a deadline, and fills in the protocol version.
#pragma once

#include <chrono>

#include "rpc/coordinator_channel.h"

namespace stripeline::cli {

inline constexpr std::chrono::seconds kCoordinatorDeadline(10);

Result<wire::StatusReply> FetchStatus(const rpc::CoordinatorAddress& coordinator,
                                      wire::StatusRequest request,
                                      std::chrono::seconds deadline = kCoordinatorDeadline);
Result<wire::HeldGroup> ResolveGroup(const rpc::CoordinatorAddress& coordinator,
                                     wire::ResolveGroupRequest request);
Status ChangeControls(const rpc::CoordinatorAddress& coordinator, const wire::ControlList& change);

}  // namespace stripeline::cli
