#include "helper/archive/in_place_job.h"

#include <algorithm>
#include <array>
#include <functional>

#include "plan/in_place.h"
#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kInPlaceBlocks = {
    "stripeline_in_place_blocks_total",
    "Blocks of in-place archives that plans driven from here have stored, by work."};
constexpr Metrics::Series kInPlaceRetries = {
    "stripeline_in_place_retries_total",
    "Attempts at work on an in-place archive that were given up, by cause."};
constexpr std::array kWorkNames = {"encode", "rebuild", "copy"};
constexpr uint32_t kMaxInPlaceAttempts = 40;
constexpr size_t kMaxInPlaceMismatches = 3;

}  // namespace

InPlaceJob::InPlaceJob(EncodeHost& host, EncodeRequest request, ClientStream& client,
                       TimePoint deadline)
    : host_(host),
      request_(std::move(request)),
      order_(*request_.in_place),  // NOLINT(bugprone-unchecked-optional-access)
      client_(client),
      control_(deadline, JobControl::kNoLimit) {}

wire::ReadReply InPlaceJob::Run() {
  host_.PassOverSilentReplicas(task_.sources);
  Status outcome = control_.Begin();
  if (outcome.ok()) outcome = host_.CheckTargets(request_, reply_);
  while (outcome.ok()) {
    const Result<bool> installed = Attempt();
    if (installed.ok() && *installed) break;
    if (!installed.ok()) {
      outcome = installed.error();
    } else if (reply_.attempt() >= kMaxInPlaceAttempts) {
      outcome = MakeError(ErrorCode::kUnavailable, "{} attempts failed: {}", kMaxInPlaceAttempts,
                          last_trouble_);
    }
  }
  if (!outcome.ok()) *reply_.mutable_error() = Encode(outcome.error());
  return reply_;
}

Result<bool> InPlaceJob::Attempt() {
  SL_TRY(control_.Check());
  Result<Plan> plan = NextPlan();
  if (!plan.ok()) return AfterTrouble(plan.error(), last_trouble_);
  if (order_.work == Work::kEncode) control_.SetPace(PaceOf(*plan, request_), 0);
  reply_.set_attempt(reply_.attempt() + 1);
  ExecutionOrder order =
      host_.Order({control_.ticket(), reply_.attempt()}, *std::move(plan), request_, client_);
  order.fingerprint_seed = order_.fingerprint_seed;
  if (order_.work == Work::kRebuild) order.priority = RedundancyLeft(StripeTask(), {});
  Execution execution(host_.driver, std::move(order), control_);
  Result<ExecutionReport> report = execution.Run();
  if (!report.ok())
    return execution.mishap().node.empty() ? report.error() : Avoid(execution.mishap());
  return IsRight(report->digests) ? Install(execution, report->digests) : Distrust(report->digests);
}

// The recorded fingerprints are a better check than any spare.
RepairTask InPlaceJob::StripeTask() const {
  RepairTask task{.group = task_.group,
                  .targets = task_.targets,
                  .max_spares = 0,
                  .slice_bytes = host_.repair.slice_bytes};
  task.survivors = request_.Holders();
  for (Holder& holder : task.survivors)
    holder.last_resort = host_.silent_nodes.Contains(holder.node);
  if (order_.work == Work::kRebuild) {
    std::ranges::stable_partition(task.survivors, std::not_fn(&Holder::last_resort));
  }
  return task;
}

Result<Plan> InPlaceJob::NextPlan() const {
  if (order_.work == Work::kEncode)
    return PlanParity(order_.scheme, StripeTask(), request_.topology);
  if (order_.work == Work::kRebuild) {
    // A plain chain takes the first survivors, so turning them leaves out others.
    return PlanRepair(mismatches_ == 0 ? "auto" : "chain", StripeTask(), request_.topology);
  }
  const ReplicatedBlock& source = task_.sources.front();
  const Target& target = task_.targets.front();
  const bool is_local = std::ranges::count(source.nodes, target.node) > 0;
  if (source.nodes.empty() || (!is_local && order_.fingerprints.empty())) {
    return MakeError(ErrorCode::kUnavailable, "no helper can read {}", source.block.ToString());
  }
  return PlanCopy({source.block, is_local ? target.node : source.nodes.front(), order_.copy, target,
                   /*needs_digest=*/!order_.fingerprints.empty(), host_.repair.slice_bytes});
}

bool InPlaceJob::IsRight(Digests& digests) const {
  if (order_.work != Work::kEncode) {
    return order_.fingerprints.empty() ||
           std::ranges::all_of(task_.targets, [&](const Target& target) {
             return digests[target.index] == order_.fingerprints[target.index];
           });
  }
  const Code& code = task_.group.stripe.code();
  for (int parity = code.data_units(); parity < code.units(); ++parity) {
    Digest expected{};
    for (int data = 0; data < code.data_units(); ++data) {
      AddMultiple(expected, code.row(parity)[data], digests[data]);
    }
    const bool exists =
        std::ranges::count(task_.targets, parity, &Target::index) > 0 || digests.contains(parity);
    if (exists && digests[parity] != expected) return false;
  }
  return true;
}

Result<bool> InPlaceJob::Distrust(Digests& digests) {
  host_.metrics.Count(kInPlaceRetries, 1, {{"cause", "result_mismatch"}});
  last_trouble_ = order_.work == Work::kEncode
                      ? "the parity does not match the data's fingerprints; do the replicas differ?"
                      : "the block differs from the one that was encoded";
  ++mismatches_;
  if (order_.work != Work::kRebuild) {
    if (mismatches_ < kMaxInPlaceMismatches) return false;
    return Error{ErrorCode::kDisputed, last_trouble_};
  }
  // A source is read only as far as the longest target goes. A longer one cannot be judged.
  const uint64_t read_bytes = EndOfRebuild(StripeTask());
  const size_t named = std::erase_if(task_.sources, [&](const ReplicatedBlock& source) {
    const int index = task_.group.IndexOf(source.block).value_or(0);
    const bool is_wrong = source.block.bytes <= read_bytes && digests.contains(index) &&
                          digests[index] != order_.fingerprints[index];
    if (is_wrong) reply_.add_wrong(index);
    return is_wrong;
  });
  if (named > 0) return false;
  if (mismatches_ > task_.sources.size() + 1) return Error{ErrorCode::kDisputed, last_trouble_};
  std::ranges::rotate(task_.sources, task_.sources.begin() + 1);
  return false;
}

Result<bool> InPlaceJob::Avoid(const Mishap& mishap) {
  const ErrorCode code = mishap.error.code;
  last_trouble_ = mishap.error.message;
  host_.metrics.Count(kInPlaceRetries, 1, {{"cause", std::string(ErrorName(code))}});
  if (IsTokenRefusal(code) || code == ErrorCode::kInvalidArgument || code == ErrorCode::kBusy)
    return mishap.error;
  if (code == ErrorCode::kTimedOut) host_.silent_nodes.Add(mishap.node);
  for (const Target& target : task_.targets) {
    if (mishap.Blames(target.node, task_.group.Block(target.index).id) ||
        (order_.work == Work::kCopy && target.node == mishap.node)) {
      reply_.add_unreachable(target.index);
      return mishap.error;
    }
  }
  DropBlamedReplicas(mishap, task_.sources);
  return false;
}

Result<bool> InPlaceJob::Install(Execution& execution, Digests& digests) {
  const Status sealed = execution.Seal();
  for (const uint32_t label : execution.sealed_labels()) reply_.add_stored(label);
  host_.metrics.Count(kInPlaceBlocks, reply_.stored_size(),
                      {{"work", kWorkNames.at(static_cast<size_t>(order_.work))}});
  if (!sealed.ok()) return sealed.error();
  if (order_.work != Work::kEncode) return true;
  for (int index = 0; index < task_.group.stripe.code().units(); ++index) {
    reply_.add_fingerprints(digests[index].data(), digests[index].size());
  }
  return true;
}

}  // namespace stripeline
