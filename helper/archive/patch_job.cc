#include "helper/archive/patch_job.h"

#include <algorithm>

#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kPatchedBlocks = {
    "stripeline_patch_blocks_total",
    "Blocks that plans driven from here have linked or rewritten for commits of HDFS files."};
constexpr Metrics::Series kPatchMismatches = {
    "stripeline_patch_mismatches_total",
    "Attempts at such a commit whose deltas failed their cross-check."};
constexpr int kMaxPatchMismatches = 3;

}  // namespace

PatchJob::PatchJob(EncodeHost& host, EncodeRequest request, ClientStream& client,
                   TimePoint deadline)
    : host_(host),
      request_(std::move(request)),
      task_(*request_.patch),  // NOLINT(bugprone-unchecked-optional-access)
      client_(client),
      control_(deadline, JobControl::kNoLimit) {
  task_.slice_bytes = host.repair.slice_bytes;
}

wire::ReadReply PatchJob::Run() {
  Status outcome = control_.Begin();
  if (outcome.ok()) outcome = CheckTargets();
  while (outcome.ok()) {
    const Result<bool> installed = Attempt();
    if (!installed.ok()) outcome = installed.error();
    if (installed.ok() && *installed) break;
  }
  if (!outcome.ok()) *reply_.mutable_error() = Encode(outcome.error());
  return reply_;
}

Status PatchJob::CheckTargets() {
  for (const Target& target : task_.targets) {
    if (!request_.addresses.contains(target.node)) reply_.add_unreachable(target.index);
  }
  if (reply_.unreachable().empty()) return {};
  return MakeError(ErrorCode::kUnavailable, "{} of the targets have no helper that is registered",
                   reply_.unreachable_size());
}

Result<bool> PatchJob::Attempt() {
  SL_TRY(control_.Check());
  SL_ASSIGN(PatchPlan patch, PlanPatch(task_, request_.topology));
  reply_.set_attempt(reply_.attempt() + 1);
  Execution execution(
      host_.driver,
      host_.Order({control_.ticket(), reply_.attempt()}, std::move(patch.plan), request_, client_),
      control_);
  const Result<ExecutionReport> report = execution.Run();
  if (!report.ok())
    return execution.mishap().node.empty() ? report.error() : Avoid(execution.mishap());
  if (!AddsUp(*report)) {
    host_.metrics.Count(kPatchMismatches, 1);
    if (++mismatches_ < kMaxPatchMismatches) return false;
    return MakeError(ErrorCode::kDisputed, "the deltas do not match their fingerprints");
  }
  const Status sealed = execution.Seal();
  for (const uint32_t label : execution.sealed_labels()) reply_.add_stored(label);
  host_.metrics.Count(kPatchedBlocks, reply_.stored_size());
  if (!sealed.ok()) return sealed.error();
  NoteCosts(*report, patch.cross_rack_bytes);
  return true;
}

bool PatchJob::AddsUp(const ExecutionReport& report) const {
  const Stripe& stripe = task_.group.stripe;
  return std::ranges::all_of(task_.targets, [&](const Target& target) {
    Digest expected{};
    for (int data = 0; data < stripe.stored_data_units(); ++data) {
      AddMultiple(expected, stripe.code().row(target.index)[data],
                  report.DigestOf(kOldAndNewLabel + data));
    }
    return expected == report.DigestOf(target.index);
  });
}

Result<bool> PatchJob::Avoid(const Mishap& mishap) {
  const auto target = std::ranges::find(task_.targets, mishap.node, &Target::node);
  if (target == task_.targets.end() || mishap.block == task_.batch.block.id) {
    const bool has_other = std::erase(task_.batch.nodes, mishap.node) > 0 &&
                           !task_.batch.nodes.empty() && !IsTokenRefusal(mishap.error.code);
    if (has_other) return false;
  } else if (mishap.error.code != ErrorCode::kBusy) {
    reply_.add_unreachable(target->index);
  }
  return mishap.error;
}

void PatchJob::NoteCosts(const ExecutionReport& report, uint64_t planned_cross_rack_bytes) {
  wire::PatchCosts& costs = *reply_.mutable_costs();
  costs.set_planned_cross_rack_bytes(planned_cross_rack_bytes);
  costs.set_rewritten_bytes(report.staged_bytes);
  const Topology& topology = request_.topology;
  for (const Transfer& transfer : report.transfers) {
    costs.set_sent_bytes(costs.sent_bytes() + transfer.bytes);
    if (topology.HostOf(transfer.from).rack != topology.HostOf(transfer.to).rack) {
      costs.set_cross_rack_bytes(costs.cross_rack_bytes() + transfer.bytes);
    }
  }
}

}  // namespace stripeline
