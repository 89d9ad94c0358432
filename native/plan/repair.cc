#include "plan/repair.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "coding/cross_check.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

Status CheckPlace(const Code& code, int index, const std::string& node) {
  if (index < 0 || index >= code.units()) {
    return MakeError(ErrorCode::kInvalidArgument, "{} has blocks 0 to {}, but no block {}",
                     code.name(), code.units() - 1, index);
  }
  if (node.empty()) return MakeError(ErrorCode::kInvalidArgument, "block {} has no node", index);
  return {};
}

Status CheckBlocks(const RepairTask& task) {
  const Stripe& stripe = task.group.stripe;
  if (task.targets.empty()) return MakeError(ErrorCode::kInvalidArgument, "the task has no target");
  for (const Holder& survivor : task.survivors) {
    SL_TRY(CheckPlace(stripe.code(), survivor.index, survivor.node));
  }

  std::set<int> lost;
  for (const Target& target : task.targets) {
    SL_TRY(CheckPlace(stripe.code(), target.index, target.node));
    const auto refuse = [&](std::string_view fault) {
      return MakeError(ErrorCode::kInvalidArgument, "target block {} {}", target.index, fault);
    };
    if (!stripe.Stores(target.index)) return refuse("has no bytes in a group this short");
    if (Holds(task.survivors, target.index)) return refuse("is also a survivor");
    if (!lost.insert(target.index).second) return refuse("is listed twice");
  }
  if (task.resume_offset >= EndOfRebuild(task)) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "the task resumes at byte {}, but its longest target has {} bytes",
                     task.resume_offset, EndOfRebuild(task));
  }
  return {};
}

}  // namespace

BlockRef Group::Block(int index) const {
  if (!members.empty()) {
    const Member& member = members.at(index);
    return {store, pool, member.id, member.generation, stripe.BlockBytes(index)};
  }
  return {store, pool, id + index, generation, stripe.BlockBytes(index)};
}

std::optional<int> Group::IndexOf(const BlockRef& block) const {
  for (int index = 0; index < stripe.code().units(); ++index) {
    if (stripe.Stores(index) && Block(index) == block) return index;
  }
  return std::nullopt;
}

std::string Group::NameOf(std::string_view pool, int64_t id) {
  return fmt::format("{}:blk_{}", pool, id);
}

Status ValidateTaskShape(const RepairTask& task) {
  const int last_index = task.group.stripe.code().units() - 1;
  if (task.group.id > std::numeric_limits<int64_t>::max() - last_index) {
    return MakeError(ErrorCode::kInvalidArgument, "the ids of group {} overflow", task.group.id);
  }
  return CheckBlocks(task);
}

Status ValidateTask(const RepairTask& task) {
  SL_TRY(ValidateTaskShape(task));
  SL_TRY(PreferredSources(task));
  return {};
}

bool LeaveASpare(const std::vector<Holder>& survivors, RepairTask task) {
  task.survivors = survivors;
  const Result<Evidence> evidence =
      WeighEvidence(task.group.stripe, IndicesOf(UsableSurvivors(task)), IndicesOf(task.targets));
  return evidence.ok() && (task.max_spares == 0 || evidence->tests_sources);
}

int RedundancyLeft(const RepairTask& task, const Indices& busy) {
  const Stripe& stripe = task.group.stripe;
  std::set<int> alive(busy.begin(), busy.end());
  for (const Holder& survivor : task.survivors) alive.insert(survivor.index);
  int left = stripe.code().tolerated_losses();
  for (int index = 0; index < stripe.code().units(); ++index) {
    if (stripe.Stores(index) && !alive.contains(index)) --left;
  }
  return std::max(left, 0);
}

uint64_t EndOfRebuild(const RepairTask& task) {
  uint64_t longest = 0;
  for (const Target& target : task.targets) {
    longest = std::max(longest, task.group.stripe.BlockBytes(target.index));
  }
  return std::min(longest, task.end_offset);
}

uint64_t BytesToRebuild(const RepairTask& task) { return EndOfRebuild(task) - task.resume_offset; }

}  // namespace stripeline
