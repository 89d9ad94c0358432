// The repair schemes. Each is listed by name in choice.cc.
#pragma once

#include "plan/planners/problem.h"

namespace stripeline {

// Partial sums pass from source to source, so that no link carries more than the lost blocks.
Result<Plan> PlanChain(const RepairProblem& problem);

// A chain through as few racks as possible, each entered once, that ends in a target's rack.
Result<Plan> PlanRackChain(const RepairProblem& problem);

// The chain whose slowest link is fastest.
Result<Plan> PlanWeightedChain(const RepairProblem& problem);

// Each source gathers one part of the stripe, decodes every lost block there, and sends the pieces.
Result<Plan> PlanScatter(const RepairProblem& problem);

// Rotated chains share the slices, so that every source sends a part to the targets.
Result<Plan> PlanCyclic(const RepairProblem& problem);

// Each part of the block takes its own tree of sources, so that uneven links finish together.
Result<Plan> PlanSplit(const RepairProblem& problem);

// A chain through sources drawn at random, in a random order.
Result<Plan> PlanRandomChain(const RepairProblem& problem);

// The first target gathers the sources, decodes, and forwards to the other targets.
Result<Plan> PlanConventional(const RepairProblem& problem);

// Partial-parallel repair: partial sums meet in a binomial tree.
Result<Plan> PlanPpr(const RepairProblem& problem);

}  // namespace stripeline
