#pragma once

#include "helper/directory.h"
#include "helper/engine/engine.h"
#include "helper/identity.h"
#include "plan/repair.h"
#include "wire/read.pb.h"

namespace stripeline {

// A client's call, checked and put in the planners' terms. Nothing in it is believed: the worst
// that a false one can bring about is a refusal, or bytes that its tokens allow.
struct ReadRequest {
  // kOutOfRange for a range that passes the block's end, and kInvalidArgument for other mistakes.
  static Result<ReadRequest> Make(const wire::ReadCall& call, const Identity& identity,
                                  const Directory& directory);

  // As PlanRead takes it. Its survivors are the sources whose helpers are known, this one's first.
  RepairTask task;
  Topology topology;
  Addresses addresses;
  Tokens tokens;
  size_t unknown_nodes = 0;
};

}  // namespace stripeline
