#include "plan/plan.h"

#include <map>
#include <set>
#include <tuple>

namespace stripeline {
namespace {

template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(ErrorCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

Status CheckBlock(const BlockRef& block) {
  if (block.bytes > kMaxOffset) return Invalid("{} is longer than 2^62 bytes", block.ToString());
  return {};
}

// `ranges` is the far end of a port that carries `port_bytes`.
Status CheckFarEnd(const Ranges& ranges, uint64_t port_bytes) {
  SL_TRY(ValidateRanges(ranges));
  if (TotalBytes(ranges) != port_bytes) {
    return Invalid("it has {} positions for ranges of {} bytes", port_bytes, TotalBytes(ranges));
  }
  return {};
}

// Takes a plan's steps in order, and remembers what later ones must agree with.
class StepChecker {
 public:
  Status Check(const Step& step) {
    if (step.node.empty()) return Invalid("it names no node");
    if (step.inputs.empty() || step.outputs.empty()) {
      return Invalid("it needs at least one input and one output");
    }
    const size_t ports = ports_by_node_[step.node] += step.inputs.size() + step.outputs.size();
    if (ports > kMaxPortsPerNode) {
      return Invalid("{} has more than {} inputs and outputs", step.node, kMaxPortsPerNode);
    }
    // Inputs come first, so that a step cannot feed itself.
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Status status = CheckInput(step, step.inputs[i]);
      if (!status.ok()) return status.error().Within(fmt::format("input {}", i));
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const Status status = CheckOutput(step, step.outputs[i]);
      if (!status.ok()) return status.error().Within(fmt::format("output {}", i));
    }
    return {};
  }

  Status Finish() const {
    for (const auto& [id, stream] : streams_) {
      if (!stream.received) return Invalid("stream {} has no receiver", id);
    }
    for (const auto& [key, parted] : parted_) {
      uint64_t end = 0;
      for (const auto& [offset, bytes] : parted.parts) {
        if (offset != end)
          return Invalid("the parts of {} do not meet at byte {}", std::get<2>(key), end);
        end += bytes;
      }
      if (end != parted.first.block.bytes)
        return Invalid("the parts of {} end at byte {}", std::get<2>(key), end);
    }
    return {};
  }

 private:
  struct SentStream {
    uint64_t bytes = 0;
    bool received = false;
  };

  struct PartedBlock {
    Sink first;  // Without its ranges.
    std::multimap<uint64_t, uint64_t> parts;
  };
  using BlockKey = std::tuple<std::string, std::string, std::string>;  // Node, store, block.

  Status CheckInput(const Step& step, const Input& input) {
    SL_TRY(ValidateRanges(input.at));
    const uint64_t bytes = TotalBytes(input.at);
    if (const auto* read = std::get_if<BlockRead>(&input.from)) {
      SL_TRY(CheckBlock(read->block));
      return CheckFarEnd(read->ranges, bytes);
    }
    if (step.optional) return Invalid("an optional step may only read blocks");
    const uint32_t id = std::get<Stream>(input.from).id;
    const auto sent = streams_.find(id);
    if (sent == streams_.end()) return Invalid("no earlier step sends stream {}", id);
    if (sent->second.received) return Invalid("stream {} has two receivers", id);
    if (sent->second.bytes != bytes) {
      return Invalid("stream {} carries {} bytes, not {}", id, sent->second.bytes, bytes);
    }
    sent->second.received = true;
    return {};
  }

  Status CheckOutput(const Step& step, const Output& output) {
    SL_TRY(ValidateRanges(output.at));
    if (output.row.size() != step.inputs.size()) {
      return Invalid("it has {} coefficients for {} inputs", output.row.size(), step.inputs.size());
    }
    const auto* sink = std::get_if<Sink>(&output.to);
    if (step.optional && sink != nullptr && sink->kind == Sink::Kind::kChecksums) {
      const BlockRead& read = std::get<BlockRead>(step.inputs.front().from);
      if (step.outputs.size() > 1 || output.row != Row{1} || read.ranges != sink->ranges ||
          read.ranges != Span(0, read.block.bytes)) {
        return Invalid("an optional step may take the checksums of one whole block only");
      }
    } else if (step.optional && (sink == nullptr || sink->kind != Sink::Kind::kFingerprint)) {
      return Invalid("an optional step may only take fingerprints");
    }
    if (sink != nullptr) return CheckSink(step.node, *sink, TotalBytes(output.at));
    const uint32_t id = std::get<Stream>(output.to).id;
    if (!streams_.emplace(id, SentStream{TotalBytes(output.at)}).second) {
      return Invalid("stream {} has two senders", id);
    }
    return {};
  }

  Status CheckSink(const std::string& node, const Sink& sink, uint64_t bytes) {
    const bool ordered = sink.kind == Sink::Kind::kOrderedStream;
    const auto [label, is_new] = label_is_ordered_.emplace(sink.label, ordered);
    if (!is_new && (ordered || label->second)) {
      return Invalid("an ordered stream shares label {} with another sink", sink.label);
    }
    // An ordered stream lays its bytes nowhere, so it may leave its ranges out.
    if (!ordered || !sink.ranges.empty()) SL_TRY(CheckFarEnd(sink.ranges, bytes));
    switch (sink.kind) {
      case Sink::Kind::kOrderedStream:
      case Sink::Kind::kFingerprint:
        return {};
      case Sink::Kind::kChecksums:
        if (sink.ranges == Span(0, bytes)) return {};
        return Invalid("checksums need a whole block");
      case Sink::Kind::kAddToBase:
        SL_TRY(CheckBlock(sink.base));
        return CheckNewBlock(node, sink);
      case Sink::Kind::kStagedBlock:
        return CheckNewBlock(node, sink);
      case Sink::Kind::kBlockPart:
        return CheckPart(node, sink);
    }
    return Invalid("its sink is of an unknown kind");
  }

  Status CheckPart(const std::string& node, const Sink& sink) {
    if (sink.ranges.size() != 1 || sink.ranges.front().count != 1)
      return Invalid("a part must be one run");
    Sink whole = sink;
    whole.ranges.clear();
    const auto [parted, is_new] =
        parted_.try_emplace({node, sink.block.store, sink.block.ToString()}, PartedBlock{whole});
    if (is_new) SL_TRY(CheckNewBlock(node, sink));
    if (parted->second.first != whole)
      return Invalid("the parts of {} differ in more than their ranges", sink.block.ToString());
    parted->second.parts.emplace(sink.ranges.front().offset, sink.ranges.front().bytes);
    return {};
  }

  Status CheckNewBlock(const std::string& node, const Sink& sink) {
    const BlockRef& block = sink.block;
    SL_TRY(CheckBlock(block));
    if (EndOffset(sink.ranges) > block.bytes) {
      return Invalid("it writes up to byte {} of {}, which has {}", EndOffset(sink.ranges),
                     block.ToString(), block.bytes);
    }
    if (!staged_.emplace(node, block.store, block.ToString()).second) {
      return Invalid("{} stages {} twice", node, block.ToString());
    }
    return {};
  }

  std::map<std::string, size_t> ports_by_node_;
  std::map<uint32_t, SentStream> streams_;
  std::map<uint32_t, bool> label_is_ordered_;
  std::set<BlockKey> staged_;
  std::map<BlockKey, PartedBlock> parted_;
};

}  // namespace

Status ValidatePlan(const Plan& plan) {
  if (plan.slice_bytes < kMinSliceBytes || plan.slice_bytes > kMaxSliceBytes) {
    return Invalid("a slice must have {} to {} bytes, not {}", kMinSliceBytes, kMaxSliceBytes,
                   plan.slice_bytes);
  }
  if (plan.steps.empty() || plan.steps.size() > kMaxSteps) {
    return Invalid("a plan must have 1 to {} steps, not {}", kMaxSteps, plan.steps.size());
  }
  StepChecker checker;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Status status = checker.Check(plan.steps[i]);
    if (!status.ok()) return status.error().Within(fmt::format("step {}", i));
  }
  return checker.Finish();
}

std::vector<std::string> NodesOf(const Plan& plan) {
  std::set<std::string> nodes;
  for (const Step& step : plan.steps) nodes.insert(step.node);
  return {nodes.begin(), nodes.end()};
}

}  // namespace stripeline
