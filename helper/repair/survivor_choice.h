#pragma once

#include "helper/driver/exclusions.h"
#include "helper/repair/group_hold.h"
#include "helper/repair/stragglers.h"

namespace stripeline {

// Decides which survivors one repair offers to the planner, from attempt to attempt.
class SurvivorChoice {
 public:
  // With `has_fallback`, stock gets the task after a failure.
  SurvivorChoice(const RepairHost& host, const GroupHold& hold, const Stragglers& stragglers,
                 bool has_fallback)
      : host_(host), hold_(hold), stragglers_(stragglers), has_fallback_(has_fallback) {}

  // Returns how many spares the attempt may read.
  int BeginAttempt(const Code& code);
  // `message` with only the survivors to use, the best first. `task` is the same, decoded, with
  // that many spares. `mismatches` results have been discarded so far.
  wire::RepairTask Offer(const wire::RepairTask& message, const RepairTask& task,
                         uint32_t mismatches);

  void Avoid(const Mishap& mishap);
  // From now on, only those that have failed or are distrusted are left out.
  void AskEveryone() { asks_everyone_ = true; }
  void NoteSomeLeftOut() { left_some_out_ = true; }

  bool StockCanDoIt() const { return has_fallback_ && !hold_.held() && !asks_everyone_; }
  // Whether this attempt did without a survivor that might have answered.
  bool left_some_out() const { return left_some_out_; }
  const Exclusions& exclusions() const { return exclusions_; }

 private:
  const RepairHost& host_;
  const GroupHold& hold_;
  const Stragglers& stragglers_;
  const bool has_fallback_;
  Exclusions exclusions_;
  bool asks_everyone_ = false;
  bool left_some_out_ = false;
};

}  // namespace stripeline
