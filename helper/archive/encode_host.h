#pragma once

#include <atomic>
#include <vector>

#include "helper/archive/encode_request.h"
#include "helper/driver/execution.h"
#include "helper/read/client_stream.h"
#include "helper/repair/repair_host.h"
#include "helper/repair/silent_nodes.h"

namespace stripeline {

// What all jobs of archival and upkeep that a node drives share.
struct EncodeHost {
  const RepairSettings& repair;
  const DriverHost& driver;
  Metrics& metrics;
  const std::atomic<bool>& stopping;
  SilentNodes silent_nodes;

  // For an attempt at `request`. It keeps in touch with `client`.
  ExecutionOrder Order(AttemptId attempt, Plan plan, const EncodeRequest& request,
                       ClientStream& client) const;
  // Fails once the client is gone, or this helper is stopping. Call it during every wait.
  Status KeepInTouch(ClientStream& client) const;
  void PassOverSilentReplicas(std::vector<ReplicatedBlock>& sources) const;
  // Fails, and lists them in `reply`, if any has no helper that is likely to answer.
  Status CheckTargets(const EncodeRequest& request, wire::ReadReply& reply) const;
};

// The positions a second at which `plan` keeps to the request's cap, or 0 if there is none.
uint64_t PaceOf(const Plan& plan, const EncodeRequest& request);

// Takes the nodes that `mishap` blames out of each source.
void DropBlamedReplicas(const Mishap& mishap, std::vector<ReplicatedBlock>& sources);

}  // namespace stripeline
