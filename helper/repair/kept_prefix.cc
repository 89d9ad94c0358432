#include "helper/repair/kept_prefix.h"

#include <algorithm>
#include <map>

namespace stripeline {
namespace {

constexpr uint64_t kResumeAlignment = 64 * kKiB;

const Sink* FingerprintOf(const Output& output) {
  const Sink* sink = std::get_if<Sink>(&output.to);
  return sink != nullptr && sink->kind == Sink::Kind::kFingerprint ? sink : nullptr;
}

}  // namespace

uint64_t ResumeOffset(const RepairTask& task, uint64_t kept_bytes) {
  // A plan must have something to do.
  return std::min(kept_bytes, EndOfRebuild(task) - 1) / kResumeAlignment * kResumeAlignment;
}

Status CoverKeptPrefix(const RepairTask& task, Plan& plan) {
  if (task.resume_offset == 0) return {};
  std::map<uint32_t, Step> covers;  // By label.
  for (const Step& step : plan.steps) {
    for (const Output& output : step.outputs) {
      const Sink* sink = FingerprintOf(output);
      if (sink == nullptr) continue;
      // A source reads its prefix beside the pipeline. A spare reads all in one step: were one of
      // two steps to fail, half a digest would pass for a wrong block.
      const Ranges at = Span(0, step.optional ? EndOfRebuild(task) : task.resume_offset);
      const BlockRead read{task.group.Block(static_cast<int>(sink->label)), at};
      const Sink fingerprint{.kind = Sink::Kind::kFingerprint, .label = sink->label, .ranges = at};
      covers[sink->label] = {step.node, {{at, read}}, {{{1}, at, fingerprint}}, step.optional};
    }
  }
  std::erase_if(plan.steps, [](const Step& step) { return step.optional; });
  for (auto& [label, step] : covers) plan.steps.push_back(std::move(step));
  return ValidatePlan(plan);
}

}  // namespace stripeline
