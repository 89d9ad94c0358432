#pragma once

#include <optional>
#include <set>
#include <string>

#include "helper/driver/execution.h"
#include "helper/repair/group_hold.h"
#include "helper/repair/repair_planner.h"
#include "helper/repair/result_check.h"
#include "helper/repair/silent_nodes.h"
#include "wire/local.pb.h"

namespace stripeline {

struct RepairSettings {
  std::string scheme = "auto";
  uint32_t slice_bytes = kDefaultSliceBytes;
  int max_spares = 255;
};

// What all repairs on a node share.
struct RepairHost {
  RepairSettings settings;
  const DriverHost& driver;
  RepairPlanner& planner;
  HeldLedger& ledger;
  SilentNodes& silent_nodes;
  const Identity& identity;
  Metrics& metrics;
};

// Rebuilds one task's blocks: plans, runs, cross-checks and seals, and plans again around whatever
// fails. It never seals a result that has not passed its check.
class RepairJob {
 public:
  // `task` is the request's, decoded.
  RepairJob(const RepairHost& host, const wire::RepairRequest& request, RepairTask task,
            JobControl& control);

  // Unless everything was rebuilt, nothing is left staged when it returns. The nodes of a repair
  // that succeeded are freed by the destructor, so that the result need not wait for that.
  wire::RepairResult Run();

 private:
  enum class Next { kRetry, kStop };

  Next Attempt();
  wire::PlanRepairRequest PlanRequest();
  Next HandlePlanningError(const Error& error);
  Next HandleMishap(const Mishap& mishap);
  void Avoid(const Mishap& mishap);
  // Nothing if the sources may be believed.
  std::optional<Next> JudgeSources(const ResultCheck& check, const Indices& sources);
  Indices UnheardSurvivors(const Indices& heard) const;
  Next HandleResultMismatch(bool sources_verified);
  Next Seal(const ResultCheck& check, const PlannedRepair& planned, const ExecutionReport& report);

  // Retries with every survivor if this attempt chose to leave some out, and withholds otherwise.
  Next AskEveryoneOrWithhold(std::string reason);
  Next Fail(std::string reason, std::string detail);
  Next Withhold(std::string reason, std::string detail);

  const RepairHost& host_;
  wire::RepairRequest request_;  // Its targets shrink in step with those of `task_`.
  RepairTask task_;
  JobControl& control_;
  const std::string name_;
  const uint64_t plan_id_;

  GroupHold hold_;
  bool asks_everyone_ = false;
  bool left_some_out_ = false;  // In this attempt, by choice.
  std::set<std::string> avoided_nodes_;
  std::set<std::pair<std::string, int64_t>> avoided_blocks_;
  std::string last_trouble_;
  std::optional<Execution> execution_;
  wire::RepairResult result_;
};

}  // namespace stripeline
