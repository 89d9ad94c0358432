#pragma once

#include <optional>
#include <string>

#include "helper/repair/group_hold.h"
#include "helper/repair/repair_host.h"
#include "helper/repair/result_check.h"
#include "helper/repair/stragglers.h"
#include "helper/repair/survivor_choice.h"
#include "wire/local.pb.h"

namespace stripeline {

// Rebuilds one task's blocks: plans, runs, cross-checks and seals, and plans again around whatever
// fails or lags. It never seals a result that has not passed its check.
class RepairJob {
 public:
  // `task` is the request's, decoded. With `has_fallback`, stock gets it after a failure.
  RepairJob(const RepairHost& host, const wire::RepairRequest& request, RepairTask task,
            JobControl& control, bool has_fallback);

  // Unless everything was rebuilt, nothing is left staged when it returns. The nodes of a repair
  // that succeeded are freed by the destructor, so that the result need not wait for that.
  wire::RepairResult Run();
  // How its attempts went.
  const wire::RepairRecord& record() const { return record_; }

 private:
  enum class Next {
    kResume,  // Tries again from where the targets have come.
    kRetry,   // Tries again from the start.
    kStop,
  };

  Next Attempt();
  bool IsSwitchedOff() const { return host_.switched_off && choice_.StockCanDoIt(); }
  uint32_t MaxAttempts() const;
  int Priority() const;
  // Returns whether they vouch for the sources, and then adds the spare to `check`.
  bool HearChecksums(int spare, const ExecutionReport& report, ResultCheck& check);
  void PrepareFor(Next next);
  wire::PlanRepairRequest PlanRequest();
  Result<ExecutionReport> Execute(const PlannedRepair& planned);
  void ReportLinks(const ExecutionReport& report);
  // Gives up the kept prefix and resumes no more, so that resuming is never why a repair fails.
  Next StartOver(std::string trouble);
  Next HandlePlanningError(const Error& error);
  Next HandleMishap(const Mishap& mishap);
  void Avoid(const Mishap& mishap);
  // Nothing if the sources may be believed.
  std::optional<Next> JudgeSources(const ResultCheck& check, const Indices& sources);
  Indices UnheardSurvivors(const Indices& heard) const;
  Next HandleResultMismatch(bool sources_verified, const Indices& sources);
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

  GroupHold hold_;
  Stragglers stragglers_;
  SurvivorChoice choice_;
  bool started_over_ = false;
  std::optional<int> differing_spare_;  // Whose stored checksums put the group in doubt.
  bool differing_spare_is_corrupt_ = false;
  std::string last_trouble_;
  std::optional<Execution> execution_;
  wire::RepairResult result_;
  wire::RepairRecord record_;
};

}  // namespace stripeline
