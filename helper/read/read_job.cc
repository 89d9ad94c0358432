#include "helper/read/read_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/contains.h"
#include "plan/planners/repair_builder.h"
#include "plan/priority.h"
#include "plan/read.h"
#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kReadRetries = {
    "stripeline_read_retries_total", "Attempts at a client's read that were given up, by cause."};

// Beyond one for each parity block, each of which may stand in for a source.
constexpr size_t kExtraReadAttempts = 4;

size_t CountSources(const Plan& plan) {
  return std::count_if(plan.steps.begin(), plan.steps.end(), [](const Step& step) {
    return !step.optional && std::holds_alternative<BlockRead>(step.inputs.front().from);
  });
}

size_t CountSpares(const Plan& plan) {
  return std::count_if(plan.steps.begin(), plan.steps.end(), std::mem_fn(&Step::optional));
}

bool HasUnplannedSurvivor(const RepairTask& task, const Plan& plan) {
  const size_t prompt = std::ranges::count(task.survivors, false, &Holder::last_resort);
  return prompt > CountSources(plan) + CountSpares(plan);
}

bool Requires(const Plan& plan, const std::string& node) {
  return std::any_of(plan.steps.begin(), plan.steps.end(),
                     [&node](const Step& step) { return step.node == node && !step.optional; });
}

}  // namespace

ReadJob::ReadJob(ReadHost& host, ReadRequest request, ClientStream& client, TimePoint deadline)
    : host_(host),
      request_(std::move(request)),
      client_(client),
      control_(deadline, JobControl::kNoLimit),
      hold_(host.ledger, request_.task.group.Name()) {}

wire::ReadReply ReadJob::Run() {
  const size_t max_attempts = request_.task.group.stripe.code().parity_units() + kExtraReadAttempts;
  Status outcome = control_.Begin();
  while (outcome.ok()) {
    const Result<Next> next = Attempt();
    if (!executions_.empty()) executions_.back().Dismiss();
    if (next.ok() && *next == Next::kDone) break;
    if (!next.ok()) {
      outcome = next.error();
    } else if (executions_.size() >= max_attempts) {
      outcome =
          MakeError(ErrorCode::kUnavailable, "{} attempts failed: {}", max_attempts, last_trouble_);
    }
  }
  wire::ReadReply reply = Progress();
  reply.set_done(true);
  reply.set_attempt(executions_.size());
  if (!outcome.ok()) *reply.mutable_error() = Encode(outcome.error());
  return reply;
}

Result<ReadJob::Next> ReadJob::Attempt() {
  SL_TRY(control_.Check());
  hold_.Refresh();
  if (hold_.held()) SL_TRY(Dispute());
  if (host_.switched_off && StockCanDoIt()) {
    return Error{ErrorCode::kSwitchedOff, "an operator has switched this node off"};
  }
  const RepairTask task = NextTask();
  Result<Plan> plan = PlanRead(task, request_.topology);
  if (plan.ok()) return Execute(task, *plan);
  Error error = AfterTrouble(plan.error(), last_trouble_);
  if (met_busy_node_) error.code = ErrorCode::kBusy;
  if (exclusions_.any_switched_off() && StockCanDoIt()) error.code = ErrorCode::kSwitchedOff;
  if (request_.unknown_nodes > 0) {
    error.message +=
        fmt::format("; {} of the nodes have no helper that is registered with the coordinator",
                    request_.unknown_nodes);
  }
  return error;
}

// HDFS's members are a thinned file's blocks, whose parity it does not know.
bool ReadJob::StockCanDoIt() const {
  const Group& group = request_.task.group;
  return !asks_everyone_ && group.store == "hdfs" && group.members.empty();
}

RepairTask ReadJob::NextTask() const {
  RepairTask task = request_.task;
  task.slice_bytes = host_.slice_bytes;
  task.max_spares =
      asks_everyone_ ? task.group.stripe.code().most_spares() : host_.settings.max_spares;
  std::vector<Holder>& survivors = task.survivors;
  std::erase_if(survivors, [&](const Holder& holder) {
    return exclusions_.HasFailed(holder.node, task.group.Block(holder.index).id) ||
           (StockCanDoIt() && exclusions_.IsSwitchedOff(holder.node)) ||
           Contains(wrong_blocks_, holder.index) || !hold_.MayUse(holder.index);
  });
  // Nothing names the node that spoils a result, so each retry leaves out different ones.
  if (!survivors.empty()) {
    const size_t turn = mismatches_ * task.group.stripe.code().parity_units() % survivors.size();
    std::rotate(survivors.begin(), survivors.begin() + static_cast<ptrdiff_t>(turn),
                survivors.end());
  }
  for (Holder& holder : survivors) holder.last_resort = host_.slow_nodes.Contains(holder.node);
  SortByKey(survivors, [this](const Holder& holder) {
    return std::pair(lagging_nodes_.contains(holder.node), holder.last_resort);
  });
  // A block on a slow node is rebuilt, where the others can do that.
  RepairTask around = task;
  std::erase_if(around.survivors, [&task](const Holder& holder) {
    return holder.index == task.targets.front().index && holder.last_resort;
  });
  const bool goes_around =
      around.survivors.size() < survivors.size() &&
      (Holds(around.survivors, task.targets.front().index) || ValidateTask(around).ok());
  return goes_around ? around : task;
}

Result<ReadJob::Next> ReadJob::Execute(const RepairTask& task, const Plan& plan) {
  const int index = task.targets.front().index;
  const auto attempt = static_cast<uint32_t>(executions_.size() + 1);
  rebuilt_ = !Holds(task.survivors, index);
  ExecutionOrder order{{control_.ticket(), attempt}, plan, request_.addresses, kClientPriority};
  order.client = request_.tokens;
  order.stock_can_do_it = StockCanDoIt();
  order.watch = [this](const Activities& /*unused*/) { return client_.KeepInTouch(Progress()); };
  order.on_ordered_bytes = [this, attempt](uint32_t /*label*/, ByteView bytes) {
    sent_->Absorb(request_.task.resume_offset + sent_bytes_, bytes);
    return client_.SendData(attempt, std::exchange(sent_bytes_, sent_bytes_ + bytes.size()), bytes);
  };
  Execution& execution = executions_.emplace_back(host_.driver, std::move(order), control_);
  sent_.emplace(execution.fingerprint_seed());
  sent_bytes_ = 0;

  const auto prompt = static_cast<size_t>(std::count_if(
      task.survivors.begin(), task.survivors.end(),
      [this](const Holder& holder) { return !lagging_nodes_.contains(holder.node); }));
  const size_t needed = task.group.stripe.stored_data_units();
  // A dispute is worth waiting for every witness.
  const Hedge hedge{Clock::now(),
                    asks_everyone_ ? host_.driver.stall_timeout : host_.settings.hedge,
                    prompt - std::min(prompt, rebuilt_ ? CountSources(plan) : needed)};
  SL_ASSIGN(const std::vector<Mishap> absent, execution.OpenForClient(hedge));
  SL_ASSIGN(const std::optional<Next> instead, HandleAbsent(absent, task, plan));
  if (instead) return *instead;

  Result<ExecutionReport> report = execution.RunOpened();
  if (!report.ok()) {
    if (execution.mishap().node.empty()) return report.error();
    Avoid(execution.mishap());
    return Next::kRetry;
  }
  if (!rebuilt_) return report->digests[index] == sent_->Finish() ? Next::kDone : DiscardResult();
  for (const Mishap& mishap : report->dropped) {
    Avoid(mishap);
  }
  if (!report->dropped.empty() && report->dropped.size() >= CountSpares(plan) &&
      HasUnplannedSurvivor(task, plan)) {
    return Next::kRetry;
  }
  report->digests[index] = sent_->Finish();
  return Judge(task, CheckResult(task, report->digests));
}

Result<std::optional<ReadJob::Next>> ReadJob::HandleAbsent(const std::vector<Mishap>& absent,
                                                           const RepairTask& task,
                                                           const Plan& plan) {
  bool lacks_source = false;
  for (const Mishap& mishap : absent) {
    if (IsTokenRefusal(mishap.error.code)) return mishap.error;
    const bool driver_failed = mishap.node == task.targets.front().node && !mishap.block;
    if (driver_failed && mishap.error.code != ErrorCode::kTimedOut) return mishap.error;
    Avoid(mishap);
    lacks_source |= Requires(plan, mishap.node);
  }
  const bool lacks_spare = !absent.empty() && absent.size() >= CountSpares(plan);
  return lacks_source || (lacks_spare && HasUnplannedSurvivor(task, plan))
             ? std::optional(Next::kRetry)
             : std::nullopt;
}

// A node that is only slow may yet be needed. It goes to the back, for later reads too.
void ReadJob::Avoid(const Mishap& mishap) {
  const ErrorCode code = mishap.error.code;
  last_trouble_ = mishap.error.message;
  met_busy_node_ |= code == ErrorCode::kBusy;
  host_.metrics.Count(kReadRetries, 1, {{"cause", std::string(ErrorName(code))}});
  if (code == ErrorCode::kTimedOut || code == ErrorCode::kUnavailable) {
    host_.slow_nodes.Add(mishap.node);
  }
  const bool only_lags =
      code == ErrorCode::kTimedOut && !mishap.block && lagging_nodes_.insert(mishap.node).second;
  if (!only_lags) exclusions_.Add(mishap);
}

Result<ReadJob::Next> ReadJob::Judge(const RepairTask& task, const ResultCheck& check) {
  const Verdict& verdict = check.survivors;
  if (verdict.kind == Verdict::Kind::kConflict) {
    parties_ = check.heard;
    return AskEveryoneOrRefuse(fmt::format("blocks {} disagree", fmt::join(check.heard, ",")));
  }
  // A dissenter's absence settles nothing.
  if (!std::includes(check.heard.begin(), check.heard.end(), parties_.begin(), parties_.end()) ||
      !hold_.AbsentParties(check.heard).empty()) {
    return AskEveryoneOrRefuse("its blocks are in doubt, and not all of them answer");
  }
  if (verdict.kind == Verdict::Kind::kOutvoted) {
    last_trouble_ =
        fmt::format("block {} disagrees with the others", fmt::join(verdict.wrong, ","));
    wrong_blocks_.insert(wrong_blocks_.end(), verdict.wrong.begin(), verdict.wrong.end());
    parties_.clear();
    SL_TRY(Dispute());
    if (!check.result_matches) return Next::kRetry;
  }
  const bool left_some_out =
      check.heard.size() < UsableSurvivors(task).size() || exclusions_.any_switched_off();
  if (check.only_zero_parity && left_some_out && !std::exchange(asks_everyone_, true)) {
    return Next::kRetry;
  }
  had_spare_ = verdict.kind != Verdict::Kind::kNoSpare;
  return check.result_matches ? Next::kDone : DiscardResult();
}

Result<ReadJob::Next> ReadJob::AskEveryoneOrRefuse(std::string finding) {
  const bool asked_everyone = asks_everyone_;
  last_trouble_ = std::move(finding);
  SL_TRY(Dispute());
  if (!asked_everyone) return Next::kRetry;
  return MakeError(ErrorCode::kDisputed, "group {} fails its cross-check: {}",
                   request_.task.group.Name(), last_trouble_);
}

ReadJob::Next ReadJob::DiscardResult() {
  ++mismatches_;
  last_trouble_ = "the result does not match its sources' fingerprints";
  host_.metrics.Count(kReadRetries, 1, {{"cause", "result_mismatch"}});
  return Next::kRetry;
}

// The client hears at once, in case this helper should die before its last reply.
Status ReadJob::Dispute() {
  asks_everyone_ = true;
  return std::exchange(disputed_, true) ? Status() : client_.Send(Progress());
}

wire::ReadReply ReadJob::Progress() const {
  wire::ReadReply reply;
  reply.set_disputed(disputed_);
  return reply;
}

}  // namespace stripeline
