#include "plan/checksum_spare.h"

namespace stripeline {
namespace {

// Added to the spare's index. Lower labels are the blocks' own.
constexpr uint32_t kRebuiltLabel = 256;
constexpr uint32_t kStoredLabel = 512;

}  // namespace

std::optional<RepairTask> WithSpareAsTarget(RepairTask task, const Holder& spare) {
  const Stripe& stripe = task.group.stripe;
  if (task.targets.empty() || task.resume_offset > 0 || !stripe.IsMds() ||
      stripe.BlockBytes(spare.index) != BytesToRebuild(task)) {
    return std::nullopt;
  }
  std::erase_if(task.survivors, [&spare](const Holder& each) { return each.index == spare.index; });
  task.targets.push_back({spare.index, task.targets.front().node});
  task.max_spares = 0;
  return task;
}

void CheckSpareByChecksums(const Group& group, const Holder& spare, Plan& plan) {
  const BlockRef block = group.Block(spare.index);
  const Ranges all = Span(0, block.bytes);
  const auto checksums = [&](uint32_t label) {
    return Sink{.kind = Sink::Kind::kChecksums, .label = label + spare.index, .ranges = all};
  };
  for (Step& step : plan.steps) {
    for (Output& output : step.outputs) {
      if (output.stages_block() && std::get<Sink>(output.to).block == block) {
        output.to = checksums(kRebuiltLabel);
      }
    }
  }
  plan.steps.push_back({.node = spare.node,
                        .inputs = {{all, BlockRead{block, all}}},
                        .outputs = {{{1}, all, checksums(kStoredLabel)}},
                        .optional = true});
}

int SpareOf(const Sink& sink) { return static_cast<int>(sink.label % kRebuiltLabel); }

std::optional<int> ChecksumSpareOf(const Plan& plan) {
  for (const Step& step : plan.steps) {
    for (const Output& output : step.outputs) {
      const Sink* sink = std::get_if<Sink>(&output.to);
      if (sink != nullptr && sink->kind == Sink::Kind::kChecksums) return SpareOf(*sink);
    }
  }
  return std::nullopt;
}

std::optional<bool> ChecksumsAgree(const std::map<uint32_t, Digest>& digests, int spare) {
  const auto rebuilt = digests.find(kRebuiltLabel + spare);
  const auto stored = digests.find(kStoredLabel + spare);
  if (rebuilt == digests.end() || stored == digests.end()) return std::nullopt;
  // Blocks without checksums leave a digest of nothing.
  if (rebuilt->second == Digest{} || stored->second == Digest{}) return std::nullopt;
  return rebuilt->second == stored->second;
}

}  // namespace stripeline
