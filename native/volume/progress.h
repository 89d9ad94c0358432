// What a group has committed, and what a member has missed of it.
#pragma once

#include "volume/geometry.h"

namespace stripeline::volume {

Progress NoProgress(const Geometry& geometry);
void Advance(Progress& progress, const Batch& batch);
void Merge(Progress& progress, const Progress& other);

// The last batch that `slot` must have applied: a data slot sits out those that do not change it.
uint64_t LastBatchFor(const Progress& progress, int slot);

// The regions in which `slot`, having come as far as `own`, may differ from what it should hold.
Mask MissedRegions(const Progress& own, const Progress& group, int slot);

// The slot of each data block of `stripe`.
wire::volume::Order OrderOf(const Progress& progress, uint64_t stripe);

}  // namespace stripeline::volume
