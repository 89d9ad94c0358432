// How the nodes of a running plan spend their time, as its driver last heard.
#pragma once

#include <map>
#include <string>

#include "wire/peer.pb.h"

namespace stripeline {

struct NodeActivity {
  enum class Role { kSource, kSpare, kTarget };  // A target may hold survivors too.

  Role role = Role::kSource;
  bool finished = false;
  wire::Activity sums;
};

// By node. Spares that failed are left out.
using Activities = std::map<std::string, NodeActivity>;

// An entry of one of wire::Activity's maps, or 0.
inline uint64_t NanosFor(const google::protobuf::Map<std::string, uint64_t>& nanos,
                         const std::string& node) {
  const auto found = nanos.find(node);
  return found == nanos.end() ? 0 : found->second;
}

}  // namespace stripeline
