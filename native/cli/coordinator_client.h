// Single calls to the coordinator, behind a face that keeps gRPC out of other files.
// Each has a deadline, and fills in the protocol version.
#pragma once

#include <chrono>

#include "base/address.h"
#include "wire/coordinator.pb.h"

namespace stripeline::cli {

inline constexpr std::chrono::seconds kCoordinatorDeadline(10);

Result<wire::StatusReply> FetchStatus(const Address& coordinator, wire::StatusRequest request,
                                      std::chrono::seconds deadline = kCoordinatorDeadline);
Result<wire::HeldGroup> ResolveGroup(const Address& coordinator, wire::ResolveGroupRequest request);

}  // namespace stripeline::cli
