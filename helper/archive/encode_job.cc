#include "helper/archive/encode_job.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kEncodeRetries = {
    "stripeline_archive_retries_total", "Attempts at making a group that were given up, by cause."};
constexpr Metrics::Series kEncodedBlocks = {
    "stripeline_archive_blocks_total",
    "Blocks that plans driven from here have stored for archival."};
constexpr uint32_t kMaxEncodeAttempts = 24;
constexpr int kMaxEncodeMismatches = 3;

}  // namespace

EncodeJob::EncodeJob(EncodeHost& host, EncodeRequest request, ClientStream& client,
                     TimePoint deadline)
    : host_(host),
      request_(std::move(request)),
      client_(client),
      control_(deadline, JobControl::kNoLimit) {
  task_.slice_bytes = host.repair.slice_bytes;
}

wire::ReadReply EncodeJob::Run() {
  host_.PassOverSilentReplicas(task_.sources);
  Status outcome = control_.Begin();
  if (outcome.ok() && !task_.streamed) outcome = host_.CheckTargets(request_, reply_);
  while (outcome.ok() && !task_.targets.empty()) {
    const Result<Next> next = Attempt();
    if (next.ok() && *next == Next::kDone) break;
    if (!next.ok()) {
      outcome = next.error();
    } else if (reply_.attempt() >= kMaxEncodeAttempts) {
      outcome = MakeError(ErrorCode::kUnavailable, "{} attempts failed: {}", kMaxEncodeAttempts,
                          last_trouble_);
    }
  }
  if (!outcome.ok()) *reply_.mutable_error() = Encode(outcome.error());
  return reply_;
}

Result<EncodeJob::Next> EncodeJob::Attempt() {
  SL_TRY(control_.Check());
  Result<Plan> plan = PlanEncode(task_, request_.topology);
  if (!plan.ok()) return AfterTrouble(plan.error(), last_trouble_);
  control_.SetPace(PaceOf(*plan, request_), 0);
  reply_.set_attempt(reply_.attempt() + 1);
  std::optional<Fingerprinter> streamed;
  uint64_t streamed_bytes = 0;
  ExecutionOrder order =
      host_.Order({control_.ticket(), reply_.attempt()}, *std::move(plan), request_, client_);
  order.on_ordered_bytes = [&](uint32_t /*label*/, ByteView bytes) {
    streamed->Absorb(task_.streamed->offset + streamed_bytes, bytes);
    return client_.SendData(reply_.attempt(),
                            std::exchange(streamed_bytes, streamed_bytes + bytes.size()), bytes);
  };
  Execution execution(host_.driver, std::move(order), control_);
  streamed.emplace(execution.fingerprint_seed());

  const Result<ExecutionReport> report = execution.Run();
  if (!report.ok())
    return execution.mishap().node.empty() ? report.error() : Avoid(execution.mishap());
  if (!AddsUp(*report, *streamed)) {
    last_trouble_ = "the parity does not match the data's fingerprints; do the replicas differ?";
    host_.metrics.Count(kEncodeRetries, 1, {{"cause", "result_mismatch"}});
    if (++mismatches_ == kMaxEncodeMismatches) return Error{ErrorCode::kDisputed, last_trouble_};
    return Next::kRetry;
  }
  if (task_.streamed) return Next::kDone;
  const Status sealed = execution.Seal();
  for (const uint32_t label : execution.sealed_labels()) {
    reply_.add_stored(label);
    host_.metrics.Count(kEncodedBlocks, 1);
    std::erase_if(task_.targets,
                  [label](const Target& each) { return std::cmp_equal(each.index, label); });
  }
  if (sealed.ok()) return Next::kDone;
  return execution.mishap().node.empty() ? sealed.error() : Avoid(execution.mishap());
}

bool EncodeJob::AddsUp(const ExecutionReport& report, const Fingerprinter& streamed) const {
  const Stripe& stripe = task_.group.stripe;
  return std::ranges::all_of(task_.targets, [&](const Target& target) {
    Digest expected{};
    for (int data = 0; data < stripe.stored_data_units(); ++data) {
      AddMultiple(expected, stripe.code().row(target.index)[data],
                  report.DigestOf(kReadLabel + data));
    }
    return expected == (task_.streamed ? streamed.Finish() : report.DigestOf(target.index));
  });
}

Result<EncodeJob::Next> EncodeJob::Avoid(const Mishap& mishap) {
  const ErrorCode code = mishap.error.code;
  last_trouble_ = mishap.error.message;
  host_.metrics.Count(kEncodeRetries, 1, {{"cause", std::string(ErrorName(code))}});
  const bool has_other_replica =
      std::ranges::any_of(task_.sources, [&](const ReplicatedBlock& each) {
        return mishap.block == each.block.id && each.nodes.size() > 1;
      });
  if (IsTokenRefusal(code) || code == ErrorCode::kInvalidArgument ||
      (code == ErrorCode::kBusy && !has_other_replica))
    return mishap.error;
  if (code == ErrorCode::kTimedOut) host_.silent_nodes.Add(mishap.node);
  DropBlamedReplicas(mishap, task_.sources);
  const auto target = std::ranges::find_if(task_.targets, [&](const Target& each) {
    return !task_.streamed && mishap.Blames(each.node, task_.group.Block(each.index).id);
  });
  if (target == task_.targets.end()) return Next::kRetry;
  if (code != ErrorCode::kAlreadyExists || !mishap.block) {
    reply_.add_unreachable(target->index);
    return mishap.error;
  }
  // An earlier call has installed it, and so has checked it.
  reply_.add_stored(target->index);
  task_.targets.erase(target);
  return Next::kRetry;
}

}  // namespace stripeline
