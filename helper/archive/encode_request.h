#pragma once

#include "helper/directory.h"
#include "helper/engine/engine.h"
#include "helper/identity.h"
#include "plan/patch.h"
#include "wire/archive.pb.h"

namespace stripeline {

// A job's call, checked and put in the planner's terms. Nothing in it is believed: the worst that a
// false one can bring about is what its tokens allow.
struct EncodeRequest {
  static Result<EncodeRequest> Make(const wire::EncodeCall& call, const Identity& identity,
                                    const Directory& directory);

  EncodeTask task;                 // Valid, unless there is a patch,
  std::optional<PatchTask> patch;  // which then is.
  Topology topology;
  Addresses addresses;  // Of those nodes whose helpers are known.
  Tokens tokens;
  ChecksumLayout layout;
  uint64_t bytes_per_second = 0;
};

}  // namespace stripeline
