#pragma once

#include <optional>
#include <set>
#include <string>

#include "helper/driver/straggler_watch.h"
#include "helper/repair/repair_host.h"

namespace stripeline {

// Decides which sources one repair replaces for being slow, and tells later repairs of them.
class Stragglers {
 public:
  static constexpr uint32_t kMaxReplacements = 2;

  // `task` is the repair's own, and follows it from attempt to attempt.
  Stragglers(const RepairHost& host, const RepairTask& task, const JobControl& control)
      : host_(host), task_(task), control_(control) {}

  // `scheme` is the one that was asked for.
  void BeginAttempt(const std::string& scheme);
  // An error if the attempt should stop for a replacement. broke_off() then holds.
  Status Watch(const Activities& activities);
  // The attempt's steps ran to their end in this time.
  void NoteFinished(double seconds);

  bool broke_off() const { return broke_off_; }
  uint32_t replacements() const { return replacements_; }
  bool Contains(const std::string& node) const { return nodes_.contains(node); }

 private:
  bool OthersSuffice(const Straggler& straggler, const Activities& activities) const;
  bool RisksTheDeadline(const Straggler& straggler) const;
  void Replace(const Straggler& straggler);
  void Report(const Straggler& straggler) const;

  const RepairHost& host_;
  const RepairTask& task_;
  const JobControl& control_;
  std::string kind_;
  std::optional<StragglerWatch> watch_;
  bool broke_off_ = false;
  uint32_t replacements_ = 0;
  std::set<std::string> nodes_;
  std::optional<Straggler> suspect_link_;
};

}  // namespace stripeline
