#include "helper/upkeep/remake_job.h"

#include "base/version.h"
#include "helper/repair/repair_record.h"
#include "helper/repair/result_check.h"
#include "plan/checksum_spare.h"
#include "plan/priority.h"
#include "wire/convert.h"
#include "wire/enum_word.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kRemade = {"stripeline_remade_blocks_total",
                                     "Blocks made anew from their peers, by purpose and outcome."};
constexpr uint32_t kMaxRemakeAttempts = 12;
constexpr int kMaxRemakeMismatches = 3;

std::string PurposeOf(const wire::EncodeCall& call) {
  return EnumWord(wire::EncodeCall::Upkeep_Name(call.upkeep()));
}

}  // namespace

RemakeJob::RemakeJob(EncodeHost& host, RepairPlanner& planner, const wire::EncodeCall& call,
                     EncodeRequest request, ClientStream& client, TimePoint deadline)
    : host_(host),
      planner_(planner),
      call_(call),
      request_(std::move(request)),
      client_(client),
      control_(deadline, JobControl::kNoLimit),
      task_{request_.task.group, request_.Holders(), request_.task.targets} {
  control_.while_waiting = [this] { return host_.KeepInTouch(client_); };
}

wire::ReadReply RemakeJob::Run(JobBoard& board) {
  const TimePoint start = Clock::now();
  wire::RunningRepair running;
  running.set_group(task_.group.Name());
  running.set_total_bytes(task_.group.stripe.BlockBytes(target_.index));
  running.set_purpose(PurposeOf(call_));
  JobBoard::Call listing(board, call_);
  listing.ShowAsRepair(std::move(running), control_);

  const Status outcome = Remake();
  NoteEnd(PlanRequest().task(), SecondsSince(start), record_);
  record_.set_purpose(PurposeOf(call_));
  *record_.mutable_route() = control_.route();
  record_.set_outcome(outcome.ok() ? "rebuilt" : "failed");
  if (!outcome.ok()) {
    record_.set_reason(std::string(ErrorName(outcome.error().code)));
    record_.set_detail(outcome.error().message);
    *reply_.mutable_error() = Encode(outcome.error());
  }
  host_.metrics.Count(kRemade, 1, {{"purpose", record_.purpose()}, {"outcome", record_.outcome()}});
  wire::News news;
  news.add_ended_tickets(control_.ticket());
  if (has_good_token_) *news.add_records() = record_;
  planner_.ReportAtOnce(news);
  return reply_;
}

Status RemakeJob::Remake() {
  SL_TRY(control_.Begin());
  SL_TRY(host_.CheckTargets(request_, reply_));
  // A fix has no original. It asks a source all the same, to have a token checked.
  const bool is_fix = call_.upkeep() == wire::EncodeCall::UPKEEP_FIX;
  const auto first = is_fix ? task_.survivors.begin()
                            : std::ranges::find(task_.survivors, target_.index, &Holder::index);
  if (first == task_.survivors.end()) {
    return Error{ErrorCode::kNotFound, "the node that has the block has no registered helper"};
  }
  SL_TRY(HearOriginal(*first));
  has_good_token_ = true;
  if (is_fix) original_.reset();
  std::erase_if(task_.survivors,
                [this](const Holder& each) { return each.index == target_.index; });
  while (reply_.attempt() < kMaxRemakeAttempts) {
    SL_ASSIGN(const bool done, Attempt());
    if (done) return {};
  }
  return MakeError(ErrorCode::kUnavailable, "{} attempts failed", kMaxRemakeAttempts);
}

// It is a plan of its own, so that the original's node lends a slot only for a moment.
Status RemakeJob::HearOriginal(const Holder& original) {
  Execution execution(host_.driver, Order(PlanStoredChecksums(task_.group, original)), control_);
  const Result<ExecutionReport> report = execution.Run();
  if (!report.ok() || !report->dropped.empty()) {
    return (report.ok() ? report->dropped.front().error : report.error())
        .Within("cannot read the original's checksums");
  }
  original_ = report->digests;
  return {};
}

Result<bool> RemakeJob::Attempt() {
  SL_TRY(control_.Check());
  Result<PlannedRepair> planned = planner_.Plan(PlanRequest(), control_);
  if (!planned.ok()) {
    const auto& setbacks = record_.setbacks();
    return AfterTrouble(planned.error(), setbacks.empty() ? "" : *setbacks.rbegin());
  }
  if (original_) AlsoTakeChecksums(target_.index, planned->plan);
  ExecutionOrder order = Order(std::move(planned->plan));
  order.addresses = std::move(planned->addresses);
  Execution execution(host_.driver, std::move(order), control_);
  Result<ExecutionReport> report = execution.Run();
  if (!report.ok()) return Avoid(execution.mishap());
  NoteAttempt(*report, record_);
  SL_ASSIGN(const bool is_right, Judge(std::move(report->digests)));
  if (!is_right || call_.upkeep() == wire::EncodeCall::UPKEEP_REHEARSE) return is_right;
  SL_TRY(execution.Seal());
  reply_.add_stored(target_.index);
  return true;
}

wire::PlanRepairRequest RemakeJob::PlanRequest() const {
  const auto describe = [this](const std::string& id, wire::Node& node) {
    node.set_id(id);
    node.set_rack(request_.topology.HostOf(id).rack);
    const auto address = request_.addresses.find(id);
    if (address != request_.addresses.end()) node.set_helper_address(address->second);
  };
  wire::PlanRepairRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_scheme(host_.repair.scheme);
  request.set_slice_bytes(host_.repair.slice_bytes);
  // A rehearsal reads what a repair would. An evacuation has the better check in its original.
  request.set_max_spares(call_.upkeep() == wire::EncodeCall::UPKEEP_REHEARSE
                             ? host_.repair.max_spares
                         : original_ ? 0
                                     : task_.group.stripe.code().most_spares());
  request.set_priority(kArchivePriority);
  if (original_) request.set_patience(wire::PlanRepairRequest::PATIENCE_FOR_BUSY_LINKS);
  wire::RepairTask& task = *request.mutable_task();
  *task.mutable_group() = call_.group();
  for (const Holder& survivor : task_.survivors) {
    wire::Holder& holder = *task.add_survivors();
    holder.set_index(survivor.index);
    holder.set_last_resort(host_.silent_nodes.Contains(survivor.node));
    describe(survivor.node, *holder.mutable_node());
  }
  wire::Target& target = *task.add_targets();
  target.set_index(target_.index);
  *target.mutable_placement() = Encode(target_.placement);
  describe(target_.node, *target.mutable_node());
  return request;
}

ExecutionOrder RemakeJob::Order(Plan plan) {
  reply_.set_attempt(reply_.attempt() + 1);
  ExecutionOrder order =
      host_.Order({control_.ticket(), reply_.attempt()}, std::move(plan), request_, client_);
  order.fingerprint_seed = fingerprint_seed_;
  order.stock_can_do_it = call_.upkeep() == wire::EncodeCall::UPKEEP_EVACUATE;
  return order;
}

Result<bool> RemakeJob::Judge(Digests digests) {
  const ResultCheck check = CheckResult(task_, digests);
  if (check.survivors.kind == Verdict::Kind::kConflict ||
      check.survivors.kind == Verdict::Kind::kOutvoted) {
    return Error{ErrorCode::kDisputed, "the blocks of its group disagree"};
  }
  if (!check.result_matches) {
    const Error mismatch{ErrorCode::kUnavailable,
                         "the result does not match its sources' fingerprints"};
    NoteSetback(mismatch.message, record_);
    if (++mismatches_ == kMaxRemakeMismatches) return mismatch;
    return false;
  }
  if (!original_) {
    if (!check.only_zero_parity) return true;
    return Error{ErrorCode::kDisputed, "only parities of zeros speak for it"};
  }
  digests.insert(original_->begin(), original_->end());
  const std::optional<bool> agree = ChecksumsAgree(digests, target_.index);
  if (!agree.has_value()) {
    return Error{ErrorCode::kInvalidArgument, "the block has no checksums to compare with"};
  }
  if (*agree) return true;
  return Error{ErrorCode::kDisputed, "the block differs from what its peers make of it"};
}

Result<bool> RemakeJob::Avoid(const Mishap& mishap) {
  const ErrorCode code = mishap.error.code;
  if (mishap.node.empty() || IsTokenRefusal(code)) return mishap.error;
  if (code == ErrorCode::kTimedOut) host_.silent_nodes.Add(mishap.node);
  if (mishap.Blames(target_.node, task_.group.Block(target_.index).id)) {
    reply_.add_unreachable(target_.index);
    return mishap.error;
  }
  std::erase_if(task_.survivors, [&](const Holder& each) {
    return mishap.Blames(each.node, task_.group.Block(each.index).id);
  });
  NoteSetback(mishap.error.message, record_);
  return false;
}

}  // namespace stripeline
