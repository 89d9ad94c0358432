// Reads what is committed of any slot, from its shard or from k others. The sum passes along the
// sources, as in a pipelined repair, and is used only if they all stand at the same batch.
#pragma once

#include "volume/group/term.h"

namespace stripeline::volume {

struct Decoded {
  Patch patch;  // It may leave zeros out.
  Extents lost;
  uint64_t next_data = 0;  // The slot has only zeros between the extents and here.
};

// Without the slot's own shard.
Task<Result<Decoded>> Decode(Term& term, int slot, Extents extents);
// kUnrecoverable if any of it is lost.
Task<Result<Patch>> ReadCommitted(Term& term, int slot, Extents extents);

// A source's part.
Task<Result<Reply>> AddShare(Term& term, Request::Sum sum);

// Has the leader heal pages of this member's shard.
void ReportDamage(Term& term, const Extents& pages);

}  // namespace stripeline::volume
