#include "helper/repair/repair_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/contains.h"
#include "base/log.h"
#include "base/version.h"
#include "helper/driver/hop_samples.h"
#include "helper/repair/kept_prefix.h"
#include "helper/repair/repair_record.h"
#include "plan/checksum_spare.h"
#include "plan/priority.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kMismatches = {"stripeline_result_mismatches_total",
                                         "Attempts whose result failed its fingerprint."};
constexpr Metrics::Series kDisagreements = {"stripeline_source_disagreements_total",
                                            "Attempts that found survivors in disagreement."};
constexpr Metrics::Series kChecksumSpares = {"stripeline_checksum_spares_total",
                                             "Attempts that a spare's stored checksums judged."};
constexpr Metrics::Series kRetries = {"stripeline_attempt_failures_total",
                                      "Attempts that a node or block broke off, by cause."};
constexpr Metrics::Series kResumedBytes = {"stripeline_resumed_bytes_total",
                                           "The offsets at which attempts resumed, summed."};

// Attempts beyond one for each parity block, each of which may stand in for a failed source.
constexpr uint32_t kExtraAttempts = 5;
constexpr uint32_t kMaxResultMismatches = 3;
constexpr Millis kLeaseMargin{1000};
constexpr const char* kSwitchedOffReason = "switched_off";
constexpr const char* kSwitchedOffDetail = "an operator has switched this node off";

template <typename Range>
std::string Listed(const Range& range) {
  return fmt::format("{}", fmt::join(range, ","));
}

// The coordinator does that for busy disks, but only to a patient request, and so never to a retry.
bool IsCutToOneSpare(const wire::PlanRepairRequest& asked, const PlannedRepair& planned) {
  const std::vector<Step>& steps = planned.plan.steps;
  const auto offered = asked.task().survivors_size() - std::ssize(planned.sources);
  return planned.by_coordinator && asked.patience() != wire::PlanRepairRequest::PATIENCE_NONE &&
         asked.max_spares() > 1 && offered > 1 &&
         std::count_if(steps.begin(), steps.end(), std::mem_fn(&Step::optional)) == 1;
}

// A split plan may draw on more sources than it needs. The rest vouch for it as spares do.
Indices NeededSources(const RepairTask& task, const Indices& sources) {
  const Result<Indices> needed = task.group.stripe.ChooseSources(sources, IndicesOf(task.targets));
  return needed.ok() ? *needed : sources;
}

}  // namespace

RepairJob::RepairJob(const RepairHost& host, const wire::RepairRequest& request, RepairTask task,
                     JobControl& control, bool has_fallback)
    : host_(host),
      request_(request),
      task_(std::move(task)),
      control_(control),
      name_(task_.group.Name()),
      hold_(host.ledger, name_),
      stragglers_(host, task_, control),
      choice_(host, hold_, stragglers_, has_fallback) {}

wire::RepairResult RepairJob::Run() {
  if (const Status begun = control_.Begin(); !begun.ok()) {
    Fail("busy", begun.error().message);
    return result_;
  }
  control_.while_waiting = [this] {
    return IsSwitchedOff() ? Error{ErrorCode::kSwitchedOff, kSwitchedOffDetail} : Status();
  };
  for (Next next = Attempt(); next != Next::kStop; next = Attempt()) {
    if (result_.attempts() >= MaxAttempts()) {
      Fail("too_many_attempts",
           fmt::format("{} attempts failed: {}", result_.attempts(), last_trouble_));
      break;
    }
    NoteSetback(last_trouble_, record_);
    PrepareFor(next);
  }
  control_.while_waiting = nullptr;
  if (result_.outcome() != wire::RepairResult::OUTCOME_REBUILT) execution_.reset();
  return result_;
}

RepairJob::Next RepairJob::Attempt() {
  result_.set_attempts(result_.attempts() + 1);
  if (const Status may_go_on = control_.Check(); !may_go_on.ok()) {
    return HandleMishap({may_go_on.error()});
  }
  if (IsSwitchedOff()) return Fail(kSwitchedOffReason, kSwitchedOffDetail);
  const wire::PlanRepairRequest asked = PlanRequest();
  Result<PlannedRepair> planned = host_.planner.Plan(asked, control_);
  if (hold_.Refresh()) return Next::kRetry;
  if (!planned.ok()) return HandlePlanningError(planned.error());
  const std::optional<int> checksum_spare = ChecksumSpareOf(planned->plan);
  const bool cut_to_one_spare = checksum_spare || IsCutToOneSpare(asked, *planned);
  if (cut_to_one_spare) choice_.NoteSomeLeftOut();
  if (const Status covered = CoverKeptPrefix(task_, planned->plan); !covered.ok()) {
    return StartOver(covered.error().message);
  }

  stragglers_.BeginAttempt(asked.scheme());
  const Result<ExecutionReport> report = Execute(*planned);
  if (!report.ok() && stragglers_.broke_off()) {
    last_trouble_ = report.error().message;
    Log(LogLevel::kWarning, "repair of {} replaces a source: {}", name_, last_trouble_);
    return Next::kResume;
  }
  if (!report.ok()) return HandleMishap(execution_->mishap());
  stragglers_.NoteFinished(report->seconds);
  NoteAttempt(*report, record_);
  ReportLinks(*report);
  for (const Mishap& mishap : report->dropped) {
    Log(LogLevel::kWarning, "repair of {} lost a spare: {}", name_, mishap.error.message);
    Avoid(mishap);
  }
  // A hold that came meanwhile may rule out the very sources that were used.
  if (hold_.Refresh()) return Next::kRetry;
  ResultCheck check = CheckResult(task_, report->digests);
  const bool vouched = !checksum_spare || HearChecksums(*checksum_spare, *report, check);
  if (const std::optional<Next> next = JudgeSources(check, planned->sources)) return *next;
  const bool has_spare = check.survivors.kind != Verdict::Kind::kNoSpare;
  if (!check.result_matches) return HandleResultMismatch(has_spare, planned->sources);
  if (!vouched || (cut_to_one_spare && !has_spare)) return Next::kRetry;
  return Seal(check, *planned, *report);
}

// Neither starting over nor a replacement uses up the attempts that faults may need. A replacement
// may cost a second one, if the node that it left out must be heard after all.
uint32_t RepairJob::MaxAttempts() const {
  return task_.group.stripe.code().parity_units() + kExtraAttempts + (started_over_ ? 1 : 0) +
         2 * stragglers_.replacements();
}

// A difference names nobody. It keeps the group from stock until an attempt that reads all spares
// has judged them. A pipeline that spoilt the result says nothing about the sources.
bool RepairJob::HearChecksums(int spare, const ExecutionReport& report, ResultCheck& check) {
  const std::optional<bool> agree = ChecksumsAgree(report.digests, spare);
  if (!agree.has_value() || !check.result_matches) return false;
  host_.metrics.Count(kChecksumSpares, 1, {{"outcome", *agree ? "agreed" : "differed"}});
  if (!*agree) {
    Indices parties = check.heard;
    parties.push_back(spare);
    last_trouble_ = fmt::format("blocks {} disagree with the checksums of block {}",
                                Listed(check.heard), spare);
    Log(LogLevel::kWarning, "group {} is in doubt: {}", name_, last_trouble_);
    hold_.Doubt(last_trouble_, parties);
    differing_spare_ = spare;
    return false;
  }
  if (check.survivors.kind == Verdict::Kind::kNoSpare) check.survivors.kind = Verdict::Kind::kAgree;
  check.survivors.trusted.push_back(spare);
  check.witnesses.push_back(spare);
  return true;
}

int RepairJob::Priority() const {
  return AfterLosses(request_.priority(), choice_.exclusions().failures());
}

void RepairJob::PrepareFor(Next next) {
  const bool resumes = next == Next::kResume && !started_over_;
  task_.resume_offset = resumes ? ResumeOffset(task_, execution_->Suspend()) : 0;
  request_.mutable_task()->set_resume_offset(task_.resume_offset);
  if (task_.resume_offset == 0) return execution_.reset();
  host_.metrics.Count(kResumedBytes, static_cast<double>(task_.resume_offset));
  Log(LogLevel::kInfo, "repair of {} resumes at byte {}", name_, task_.resume_offset);
}

Result<ExecutionReport> RepairJob::Execute(const PlannedRepair& planned) {
  const std::optional<Identity::DataNode> datanode = host_.identity.datanode();
  const Millis lease = datanode ? datanode->silence_limit : host_.driver.stall_timeout;
  ExecutionOrder order{{control_.ticket(), result_.attempts()},
                       planned.plan,
                       planned.addresses,
                       Priority(),
                       lease + kLeaseMargin};
  order.stock_can_do_it = choice_.StockCanDoIt();
  order.watch = [this](const Activities& activities) { return stragglers_.Watch(activities); };
  if (execution_) {
    execution_->Resume(std::move(order));
  } else {
    execution_.emplace(host_.driver, std::move(order), control_);
  }
  return execution_->Run();
}

void RepairJob::ReportLinks(const ExecutionReport& report) {
  const std::vector<wire::HopSample> hops = SampleHops(report.transfers, report.activities);
  if (hops.empty()) return;
  wire::News news;
  news.mutable_hops()->Add(hops.begin(), hops.end());
  host_.planner.Report(news);
}

RepairJob::Next RepairJob::StartOver(std::string trouble) {
  started_over_ = true;
  last_trouble_ = std::move(trouble);
  Log(LogLevel::kWarning, "repair of {} starts over: {}", name_, last_trouble_);
  return Next::kRetry;
}

wire::PlanRepairRequest RepairJob::PlanRequest() {
  task_.max_spares = choice_.BeginAttempt(task_.group.stripe.code());
  wire::PlanRepairRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_scheme(request_.scheme().empty() ? host_.settings.scheme : request_.scheme());
  request.set_slice_bytes(host_.settings.slice_bytes);
  request.set_max_spares(task_.max_spares);
  request.set_priority(Priority());
  if (result_.attempts() == 1) {
    request.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS);
  }
  *request.mutable_task() = choice_.Offer(request_.task(), task_, result_.result_mismatches());
  return request;
}

RepairJob::Next RepairJob::HandlePlanningError(const Error& error) {
  const std::string detail = AfterTrouble(error, last_trouble_).message;
  if (IsSwitchedOff()) return Fail(kSwitchedOffReason, kSwitchedOffDetail);
  if (error.code == ErrorCode::kBusy) {
    result_.set_outcome(wire::RepairResult::OUTCOME_DEFERRED);
    result_.set_reason("rack_cap");
    result_.set_detail(detail);
    return Next::kStop;
  }
  if (!control_.Check().ok()) return HandleMishap({error});
  if (error.code == ErrorCode::kUnrecoverable) {
    return Fail(choice_.exclusions().any_switched_off() ? kSwitchedOffReason : "too_few_sources",
                detail);
  }
  return Fail(error.code == ErrorCode::kNotFound ? "target_unavailable" : "bad_request", detail);
}

RepairJob::Next RepairJob::HandleMishap(const Mishap& mishap) {
  if (IsSwitchedOff()) return Fail(kSwitchedOffReason, kSwitchedOffDetail);
  const std::string cause(ErrorName(mishap.error.code));
  const auto fail = [&](const std::string& reason) {
    const bool resumed = task_.resume_offset > 0 && control_.Check().ok();
    return resumed ? StartOver(mishap.error.message) : Fail(reason, mishap.error.message);
  };
  if (mishap.node.empty()) return fail(cause);
  const auto target =
      std::find_if(task_.targets.begin(), task_.targets.end(), [&](const Target& each) {
        return mishap.Blames(each.node, task_.group.Block(each.index).id);
      });
  if (target != task_.targets.end() && mishap.block &&
      mishap.error.code == ErrorCode::kAlreadyExists) {
    request_.mutable_task()->mutable_targets()->DeleteSubrange(
        static_cast<int>(target - task_.targets.begin()), 1);
    task_.targets.erase(target);
    if (!task_.targets.empty()) return Next::kRetry;
    result_.set_outcome(wire::RepairResult::OUTCOME_DUPLICATE);
    result_.set_reason("already_present");
    result_.set_detail("every block is in place already");
    return Next::kStop;
  }
  host_.metrics.Count(kRetries, 1, {{"cause", cause}});
  if (target == task_.targets.end()) {
    Avoid(mishap);
  } else if (mishap.error.code == ErrorCode::kSwitchedOff) {
    return Fail(kSwitchedOffReason, mishap.error.message);
  } else if (mishap.witness.empty()) {
    return fail("target_" + cause);
  } else if (!last_trouble_.empty()) {
    // The target says nothing is wrong, again, so the fault may lie with its accuser.
    Avoid({mishap.error, mishap.witness});
  }
  last_trouble_ = mishap.error.message;
  Log(LogLevel::kWarning, "repair of {} tries again: {}", name_, last_trouble_);
  return Next::kResume;
}

void RepairJob::Avoid(const Mishap& mishap) {
  choice_.Avoid(mishap);
  differing_spare_is_corrupt_ |= differing_spare_ && mishap.error.code == ErrorCode::kCorrupt &&
                                 mishap.block == task_.group.Block(*differing_spare_).id;
  last_trouble_ = mishap.error.message;
}

std::optional<RepairJob::Next> RepairJob::JudgeSources(const ResultCheck& check,
                                                       const Indices& sources) {
  const Verdict& verdict = check.survivors;
  const auto raise_alarm = [this](std::string finding) {
    last_trouble_ = std::move(finding);
    host_.metrics.Count(kDisagreements);
    Log(LogLevel::kError, "ALARM: group {} fails its cross-check: {}", name_, last_trouble_);
  };
  if (verdict.kind == Verdict::Kind::kConflict) {
    raise_alarm(fmt::format("blocks {} disagree", Listed(check.heard)));
    hold_.Doubt(last_trouble_, check.heard);
    return AskEveryoneOrWithhold("cross_check");
  }
  // Rotten checksums explain their own dissent, once another spare vouches for the sources.
  Indices settled = check.heard;
  if (differing_spare_is_corrupt_ && verdict.kind == Verdict::Kind::kAgree) {
    settled.push_back(*differing_spare_);
  }
  if (const Indices absent = hold_.AbsentParties(settled); !absent.empty()) {
    last_trouble_ = fmt::format("{}, and {} cannot be asked again", hold_.reason(), Listed(absent));
    return AskEveryoneOrWithhold("cross_check");
  }
  if (verdict.kind == Verdict::Kind::kOutvoted) {
    raise_alarm(fmt::format("block {} has valid checksums but disagrees with blocks {}",
                            Listed(verdict.wrong), Listed(verdict.trusted)));
    hold_.NameWrong(last_trouble_, verdict.trusted, verdict.wrong);
    const auto is_wrong = [&verdict](int index) { return Contains(verdict.wrong, index); };
    if (std::any_of(sources.begin(), sources.end(), is_wrong)) return Next::kRetry;
  }
  const Indices unheard = UnheardSurvivors(check.heard);
  if (check.only_zero_parity && !unheard.empty() && !hold_.names_trusted()) {
    last_trouble_ = fmt::format("parities {} are zeros, and block {} has not confirmed that",
                                Listed(check.heard), Listed(unheard));
    if (!choice_.left_some_out()) hold_.Doubt(last_trouble_, unheard);
    return AskEveryoneOrWithhold("unconfirmed_zeros");
  }
  return std::nullopt;
}

Indices RepairJob::UnheardSurvivors(const Indices& heard) const {
  std::set<int> unheard(request_.task().busy().begin(), request_.task().busy().end());
  for (const Holder& holder : task_.survivors) unheard.insert(holder.index);
  std::erase_if(unheard, [&](int index) {
    return !task_.group.stripe.Stores(index) || Contains(heard, index);
  });
  return {unheard.begin(), unheard.end()};
}

RepairJob::Next RepairJob::HandleResultMismatch(bool sources_verified, const Indices& sources) {
  host_.metrics.Count(kMismatches);
  result_.set_result_mismatches(result_.result_mismatches() + 1);
  last_trouble_ =
      "the result does not match its sources' fingerprints, those of blocks " + Listed(sources);
  Log(LogLevel::kError, "repair of {} discards attempt {}: {}", name_, result_.attempts(),
      last_trouble_);
  if (task_.resume_offset > 0) return StartOver(last_trouble_);
  if (result_.result_mismatches() < kMaxResultMismatches + (started_over_ ? 1 : 0)) {
    return Next::kRetry;
  }
  // With sound sources the fault lies in our pipeline, and stock repair will be right.
  if (sources_verified) return Fail("result_mismatch", last_trouble_);
  hold_.Doubt(last_trouble_, {});
  return Withhold("cross_check", last_trouble_);
}

RepairJob::Next RepairJob::Seal(const ResultCheck& check, const PlannedRepair& planned,
                                const ExecutionReport& report) {
  const Status sealed = execution_->Seal();
  const Stripe& stripe = task_.group.stripe;
  uint64_t longest_bytes = 0;
  for (const uint32_t index : execution_->sealed_labels()) {
    result_.add_rebuilt(index);
    result_.set_bytes_written(result_.bytes_written() + stripe.BlockBytes(static_cast<int>(index)));
    longest_bytes = std::max(longest_bytes, stripe.BlockBytes(static_cast<int>(index)));
  }
  const Indices needed = NeededSources(task_, planned.sources);
  for (const int index : check.survivors.trusted) {
    if (!Contains(needed, index) && Contains(check.witnesses, index)) result_.add_spares(index);
    if (!Contains(planned.sources, index)) continue;
    result_.add_sources(index);
    const uint64_t bytes = std::min(longest_bytes, stripe.BlockBytes(index));
    const bool local = std::any_of(task_.survivors.begin(), task_.survivors.end(), [&](auto& each) {
      return each.index == index && host_.identity.AnswersTo(each.node);
    });
    result_.set_bytes_read(result_.bytes_read() + bytes);
    result_.set_remote_bytes_read(result_.remote_bytes_read() + (local ? 0 : bytes));
  }
  result_.set_scheme(planned.plan.scheme);
  result_.set_planned_by_coordinator(planned.by_coordinator);
  result_.set_compute_nanos(report.compute_nanos);
  result_.set_read_nanos(report.read_nanos);
  result_.set_write_nanos(report.write_nanos);

  hold_.NoteRebuilt(check.survivors.trusted, {result_.rebuilt().begin(), result_.rebuilt().end()});
  if (!sealed.ok()) return Fail("seal_failed", sealed.error().message);
  result_.set_outcome(wire::RepairResult::OUTCOME_REBUILT);
  return Next::kStop;
}

RepairJob::Next RepairJob::AskEveryoneOrWithhold(std::string reason) {
  choice_.AskEveryone();
  return choice_.left_some_out() ? Next::kRetry : Withhold(std::move(reason), last_trouble_);
}

RepairJob::Next RepairJob::Fail(std::string reason, std::string detail) {
  hold_.Refresh();
  if (hold_.held()) {
    return Withhold("held", detail + "; the group is held, so stock repair must not try");
  }
  result_.set_outcome(wire::RepairResult::OUTCOME_FAILED);
  result_.set_reason(std::move(reason));
  result_.set_detail(std::move(detail));
  return Next::kStop;
}

RepairJob::Next RepairJob::Withhold(std::string reason, std::string detail) {
  result_.set_outcome(wire::RepairResult::OUTCOME_WITHHELD);
  result_.set_reason(std::move(reason));
  result_.set_detail(std::move(detail));
  return Next::kStop;
}

}  // namespace stripeline
