#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "helper/disk/disk_agent.h"
#include "helper/engine/bandwidth.h"
#include "helper/engine/stream_exchange.h"
#include "helper/faults.h"
#include "plan/plan.h"
#include "wire/connection_pool.h"

namespace stripeline {

using Stores = std::map<std::string, std::unique_ptr<Store>>;  // By BlockRef::store.
using Addresses = std::map<std::string, std::string>;          // Of helpers, by node.
using Tokens = std::map<int64_t, std::string>;                 // By block id.

// What all plans on a node share.
struct Engine {
  const Stores& stores;
  VolumeQueues& volumes;
  DiskPatience patience;
  StreamExchange& exchange;
  ConnectionPool& pool;
  BandwidthCap& send_cap;
  BandwidthCap& receive_cap;
  std::shared_ptr<FaultPoints> faults;
};

// One node's part in one attempt at a valid plan.
struct Assignment {
  AttemptId attempt;
  Plan plan;
  std::string node;
  Addresses addresses;  // Has every node of the plan.
  int priority = 0;
  std::optional<Tokens> client;  // Set if a client is to get the bytes.
  std::optional<Tokens> writer;  // Set if a client has asked for the new blocks.
};

}  // namespace stripeline
