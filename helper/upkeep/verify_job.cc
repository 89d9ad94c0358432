#include "helper/upkeep/verify_job.h"

#include "plan/scrub.h"
#include "wire/convert.h"
#include "wire/reads.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kVerified = {"stripeline_verified_replicas_total",
                                       "Replicas that `verify` judged from here, by verdict."};

std::pair<wire::ReplicaVerdict::State, const char*> StateOf(Soundness soundness) {
  switch (soundness) {
    case Soundness::kSound:
      return {wire::ReplicaVerdict::STATE_SOUND, "sound"};
    case Soundness::kUntested:
      return {wire::ReplicaVerdict::STATE_UNTESTED, "untested"};
    case Soundness::kDisputed:
      return {wire::ReplicaVerdict::STATE_DISPUTED, "disputed"};
    case Soundness::kWrong:
      break;
  }
  return {wire::ReplicaVerdict::STATE_WRONG, "wrong"};
}

}  // namespace

VerifyJob::VerifyJob(EncodeHost& host, EncodeRequest request, ClientStream& client,
                     TimePoint deadline)
    : host_(host),
      request_(std::move(request)),
      client_(client),
      control_(deadline, JobControl::kNoLimit) {}

wire::ReadReply VerifyJob::Run() {
  Status outcome = control_.Begin();
  for (const Holder& replica : request_.Holders()) {
    if (outcome.ok() && host_.silent_nodes.Contains(replica.node)) {
      outcome = LeaveOut({{ErrorCode::kUnavailable, "its helper was silent lately"}, replica.node});
    }
  }
  while (outcome.ok() && !replicas_.empty()) {
    const Result<bool> read = Attempt();
    if (!read.ok()) outcome = read.error();
    if (read.ok() && *read) break;
  }
  if (!outcome.ok()) *reply_.mutable_error() = Encode(outcome.error());
  return reply_;
}

Result<bool> VerifyJob::Attempt() {
  SL_TRY(control_.Check());
  Plan plan = PlanScrub(group_, replicas_);
  SL_TRY(ValidatePlan(plan));
  control_.SetPace(PaceOf(plan, request_), 0);
  reply_.set_attempt(reply_.attempt() + 1);
  Execution execution(
      host_.driver,
      host_.Order({control_.ticket(), reply_.attempt()}, std::move(plan), request_, client_),
      control_);
  Result<ExecutionReport> report = execution.Run();
  if (report.ok()) {
    Judge(std::move(report->digests));
  } else {
    SL_TRY(LeaveOut(execution.mishap()));
  }
  return report.ok();
}

Status VerifyJob::LeaveOut(const Mishap& mishap) {
  const ErrorCode code = mishap.error.code;
  if (mishap.node.empty() || IsTokenRefusal(code) || code == ErrorCode::kBusy) return mishap.error;
  if (code == ErrorCode::kTimedOut) host_.silent_nodes.Add(mishap.node);
  const size_t left_out = std::erase_if(replicas_, [&](const Holder& replica) {
    if (!mishap.Blames(replica.node, group_.Block(replica.index).id)) return false;
    AddVerdict(replica, code == ErrorCode::kCorrupt ? wire::ReplicaVerdict::STATE_CORRUPT
                                                    : wire::ReplicaVerdict::STATE_UNREAD)
        .set_detail(mishap.error.message);
    return true;
  });
  return left_out > 0 || reply_.attempt() == 0 ? Status() : mishap.error;
}

void VerifyJob::Judge(std::map<uint32_t, Digest> digests) {
  std::vector<Digest> in_order;
  in_order.reserve(replicas_.size());
  for (uint32_t place = 0; place < replicas_.size(); ++place) in_order.push_back(digests[place]);
  const std::vector<Soundness> verdicts =
      JudgeReplicas(group_.stripe, IndicesOf(replicas_), in_order);
  for (size_t place = 0; place < replicas_.size(); ++place) {
    const auto [state, name] = StateOf(verdicts[place]);
    AddVerdict(replicas_[place], state).set_zeros(in_order[place] == Digest{});
    host_.metrics.Count(kVerified, 1, {{"verdict", name}});
  }
}

wire::ReplicaVerdict& VerifyJob::AddVerdict(const Holder& replica,
                                            wire::ReplicaVerdict::State state) {
  wire::ReplicaVerdict& verdict = *reply_.add_verdicts();
  verdict.set_index(replica.index);
  verdict.set_node(replica.node);
  verdict.set_state(state);
  return verdict;
}

}  // namespace stripeline
