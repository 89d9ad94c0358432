// The repair schemes. Each takes a valid task, and is listed by name in repair.cc.
#pragma once

#include "plan/repair.h"

namespace stripeline {

// Partial sums pass from source to source, so that no link carries more than the lost blocks.
Result<Plan> PlanChain(const RepairTask& task, const Topology& topology);

// A chain through as few racks as possible, each entered once, that ends in a target's rack.
Result<Plan> PlanRackChain(const RepairTask& task, const Topology& topology);

// The chain whose slowest link is fastest.
Result<Plan> PlanWeightedChain(const RepairTask& task, const Topology& topology);

// Each source gathers one part of the stripe, decodes every lost block there, and sends the pieces.
Result<Plan> PlanScatter(const RepairTask& task, const Topology& topology);

// Rotated chains share the slices, so that every source sends a part to the targets.
Result<Plan> PlanCyclic(const RepairTask& task, const Topology& topology);

// The first target gathers the sources, decodes, and forwards to the other targets.
Result<Plan> PlanConventional(const RepairTask& task, const Topology& topology);

// Partial-parallel repair: partial sums meet in a binomial tree.
Result<Plan> PlanPpr(const RepairTask& task, const Topology& topology);

}  // namespace stripeline
