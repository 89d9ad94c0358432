#pragma once

#include "coding/testing/groups.h"
#include "plan/repair.h"

namespace stripeline {

// Survivor i is on node "si", and the target of block i on node "ti".
inline RepairTask TaskToRebuild(const Stripe& stripe, const Indices& lost) {
  RepairTask task{.group = {"plain", "pool", -1024, 7, stripe}};
  for (const int index : SurvivorsOf(stripe, lost)) {
    task.survivors.push_back({index, fmt::format("s{}", index)});
  }
  for (const int index : lost) task.targets.push_back({index, fmt::format("t{}", index)});
  return task;
}

}  // namespace stripeline
