// What a new epoch inherits, worked out from the promises of the last one's members.
#pragma once

#include <map>

#include "volume/geometry.h"

namespace stripeline::volume {

using Promises = std::map<int, Promise>;  // By slot.

struct Inheritance {
  Progress progress;
  // The part of it that stands even if this election fails: what some member has applied.
  Progress applied;
  enum class Staged { kNone, kRolledForward, kRolledBack };
  Staged staged = Staged::kNone;
  std::map<int, Mask> stale;  // Regions, by slot.
};

// kUnavailable unless the promises show every batch that may have been decided, and k current
// shards for each region.
Result<Inheritance> Inherit(const Geometry& geometry, const Config& last, const Promises& promises);

struct LogInheritance {
  Mask whole_copies = 0;  // The slots whose copies have every acknowledged write.
  Mask doubt = 0;         // Without one: the regions that may have writes in the lost ones.
};

LogInheritance InheritLog(const Config& last, const Promises& promises, int slot);

}  // namespace stripeline::volume
