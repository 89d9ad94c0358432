// What any helper does for clients about whole volumes. There is no catalogue but what the members
// of each group keep beside their shards, so there is none to lose.
#pragma once

#include "volume/group/context.h"

namespace stripeline::volume {

// Gives the volumes that match, each with a view of every group, in order. Without the coordinator
// it may find none that others know, and then says `more`.
Task<Result<Reply>> Locate(Context& context, Request::Search search);
// Chooses the id, the members and, unless it is given, the number of groups. Ends once every group
// is running.
Task<Result<Reply>> Create(Context& context, Spec spec);
Task<Result<Reply>> Remove(Context& context, uint64_t volume);

}  // namespace stripeline::volume
