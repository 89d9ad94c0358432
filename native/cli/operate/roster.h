#pragma once

#include <optional>

#include "cli/common/cluster.h"
#include "rpc/coordinator_channel.h"
#include "wire/controls.h"

namespace stripeline::cli {

inline constexpr Millis kHelperPatience{5000};

// The cluster's helpers and controls, from the coordinator or else from helpers.
struct Roster {
  struct Member {
    std::string rack;
    std::string address;
    // These two are known only from the coordinator.
    std::string client_address;
    bool dead = false;
  };

  std::map<std::string, Member> members;  // By name.
  Controls controls;
  std::optional<wire::StatusReply> status;  // If the coordinator answered,
  std::optional<Error> silence;             // and otherwise why not.
  // False if the helpers that answered have never heard of the others.
  bool is_whole = false;

  // Whatever goes wrong is in `silence`, unless `arguments` are malformed.
  static Result<Roster> Fetch(const ClusterArguments& arguments,
                              const rpc::CoordinatorAddress& coordinator);

  // The names of the helpers that `nodes` name or that are in `racks`. kNotFound if one matches
  // none.
  Result<std::vector<std::string>> Select(const std::vector<std::string>& nodes,
                                          const std::vector<std::string>& racks) const;
};

}  // namespace stripeline::cli
