#include "helper/archive/encode_host.h"

#include <algorithm>
#include <utility>

#include "plan/priority.h"

namespace stripeline {

ExecutionOrder EncodeHost::Order(AttemptId attempt, Plan plan, const EncodeRequest& request,
                                 ClientStream& client) const {
  ExecutionOrder order{attempt, std::move(plan), request.addresses, kArchivePriority};
  order.staging_lease = 2 * driver.stall_timeout;
  order.writer = request.tokens;
  order.layout = request.layout;
  order.watch = [this, &client](const Activities& /*unused*/) { return KeepInTouch(client); };
  return order;
}

Status EncodeHost::KeepInTouch(ClientStream& client) const {
  if (stopping) return MakeError(ErrorCode::kBusy, "this helper is stopping");
  return client.KeepInTouch({});
}

// All steps walk together from 0, so the longest must take as long as the whole group may.
uint64_t PaceOf(const Plan& plan, const EncodeRequest& request) {
  if (request.bytes_per_second == 0 || request.task.streamed) return 0;
  uint64_t longest = 0;
  for (const Step& step : plan.steps) {
    for (const Output& output : step.outputs) longest = std::max(longest, EndOffset(output.at));
  }
  const double share =
      static_cast<double>(longest) / static_cast<double>(request.task.group.stripe.data_bytes());
  return 1 + static_cast<uint64_t>(share * static_cast<double>(request.bytes_per_second));
}

void EncodeHost::PassOverSilentReplicas(std::vector<ReplicatedBlock>& sources) const {
  const auto is_silent = [this](const std::string& node) { return silent_nodes.Contains(node); };
  for (ReplicatedBlock& source : sources) {
    if (!std::ranges::all_of(source.nodes, is_silent)) std::erase_if(source.nodes, is_silent);
  }
}

Status EncodeHost::CheckTargets(const EncodeRequest& request, wire::ReadReply& reply) const {
  for (const Target& target : request.task.targets) {
    if (!request.addresses.contains(target.node) || silent_nodes.Contains(target.node)) {
      reply.add_unreachable(target.index);
    }
  }
  if (reply.unreachable().empty()) return {};
  return MakeError(ErrorCode::kUnavailable,
                   "{} of the targets have no helper that is registered and answers",
                   reply.unreachable_size());
}

void DropBlamedReplicas(const Mishap& mishap, std::vector<ReplicatedBlock>& sources) {
  for (ReplicatedBlock& source : sources) {
    std::erase_if(source.nodes,
                  [&](const std::string& node) { return mishap.Blames(node, source.block.id); });
  }
}

}  // namespace stripeline
