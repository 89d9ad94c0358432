#pragma once

#include <vector>

#include "plan/repair.h"

namespace stripeline {

// What every planner starts from.
struct RepairProblem {
  // Fails as ValidateTask does. `topology` and `backlog` outlive the result.
  static Result<RepairProblem> Make(const RepairTask& task, const Topology& topology,
                                    const Load& backlog);

  // The seconds of work that other plans have left on a limit.
  double Wait(Limit::Kind kind, const std::string& name) const;
  // Their sum over what a node uses as a source.
  double WaitAt(const std::string& node) const;
  // Of the candidates, those of which any `preferred.size()` serve.
  const std::vector<Holder>& Interchangeable() const;

  // Sources for a plan in which each has as much to do: those with the fastest paths to the
  // targets.
  Result<std::vector<Holder>> BestConnected() const;

  const Topology& topology;
  const Load& backlog;
  // Its survivors are the usable ones, the least busy first and the last resorts last.
  RepairTask task;
  std::vector<Holder> candidates;  // The survivors that may be sources, in that order.
  std::vector<Holder> preferred;   // The earliest of them that suffice.
  bool reads_all = false;          // Every survivor that is no source is a spare.
};

}  // namespace stripeline
