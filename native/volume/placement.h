// Which helpers keep a group's shards and logs.
#pragma once

#include <optional>

#include "volume/geometry.h"

namespace stripeline::volume {

using Members = std::vector<Member>;

// The members of each group. A group fills as few racks as its rack failures allow, since that
// keeps deltas within racks, and the groups take turns at each role. There are enough `helpers`.
std::vector<Members> PlaceGroups(const Geometry& geometry, Members helpers);

// Of `candidates`, one for `slot` that crowds its rack least, and is in the old rack if that ties.
std::optional<Member> ChooseSpare(const Config& config, int slot, const Members& candidates,
                                  uint64_t seed);

// The head, holders and witnesses of a data slot's log, among the members that are present.
LogPlace PlaceLog(const Geometry& geometry, const Config& config, int slot);

// The slot of `member`, if this same stay of it is among `members`.
std::optional<int> SlotOf(const google::protobuf::RepeatedPtrField<Member>& members, uint64_t node,
                          uint64_t since);

}  // namespace stripeline::volume
