#include "plan/encode.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/contains.h"
#include "plan/planners/encode_run.h"

namespace stripeline {
namespace {

constexpr uint64_t kMaxShares = 256;  // The work of a group is dealt out in about so many.
constexpr int kBalancingRounds = 4;
constexpr size_t kMaxReadsPerNode = 256;  // Each holds two descriptors and its buffers.

template <typename... Args>
Error InvalidEncode(fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(ErrorCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

Status ValidateSources(const EncodeTask& task) {
  if (task.sources.empty() || task.sources.size() > kMaxEncodeSources) {
    return InvalidEncode("a group is made of 1 to {} blocks, not {}", kMaxEncodeSources,
                         task.sources.size());
  }
  const uint64_t wanted = task.group.stripe.data_bytes();
  uint64_t skipped = task.skipped_bytes;
  uint64_t found = 0;
  for (const ReplicatedBlock& source : task.sources) {
    if (source.block.bytes > kMaxOffset || source.block.bytes <= skipped || found >= wanted) {
      return InvalidEncode("{} has no part in the group", source.block.ToString());
    }
    found += source.block.bytes - std::exchange(skipped, 0);
    if (source.nodes.empty()) {
      return MakeError(ErrorCode::kUnavailable, "no helper can read {}", source.block.ToString());
    }
  }
  if (found < wanted)
    return InvalidEncode("the sources have {} of the group's {} bytes", found, wanted);
  return {};
}

Status ValidateStreamed(const Stripe& stripe, const std::vector<Target>& targets,
                        const Extent& range) {
  if (targets.size() != 1) return InvalidEncode("a stream has one target");
  const uint64_t block_bytes = stripe.BlockBytes(targets.front().index);
  if (range.bytes == 0 || range.offset >= block_bytes || range.bytes > block_bytes - range.offset ||
      range.offset % stripe.cell_bytes() + range.bytes > stripe.cell_bytes()) {
    return InvalidEncode("{} bytes at offset {} are not within one cell of block {}", range.bytes,
                         range.offset, targets.front().index);
  }
  return {};
}

Result<Plan> Checked(Plan plan) {
  std::map<std::string, size_t> reads;
  std::map<std::string, size_t> ports;
  for (const Step& step : plan.steps) {
    reads[step.node] += std::ranges::count_if(step.inputs, [](const Input& input) {
      return std::holds_alternative<BlockRead>(input.from);
    });
    ports[step.node] += step.inputs.size() + step.outputs.size();
    if (reads[step.node] > kMaxReadsPerNode || ports[step.node] > kMaxPortsPerNode) {
      return InvalidEncode(
          "{} would handle too many runs for one group; copy the file into blocks of equal size "
          "first",
          step.node);
    }
  }
  SL_TRY(ValidatePlan(plan));
  return plan;
}

// A run of stripes, and how many shares of it each replica takes.
struct Segment {
  struct Replica {
    std::string node;
    size_t sends = 0;  // Cells for each stripe.
    uint64_t shares = 0;
  };

  Rows rows;
  std::vector<Replica> replicas;
};

std::vector<Segment::Replica> ChooseReplicas(const EncodeTask& task, const Topology& topology,
                                             const std::vector<std::string>& holders) {
  const auto rack = [&](const std::string& node) -> auto& { return topology.HostOf(node).rack; };
  std::map<size_t, std::vector<Segment::Replica>> by_crossings;
  for (const std::string& holder : holders) {
    size_t crossings = 0;
    size_t sends = 0;
    for (const Target& target : task.targets) {
      const bool is_data = target.index < task.group.stripe.code().data_units();
      const auto is_beside = [&](const std::string& node) {
        return rack(node) == rack(target.node);
      };
      if (target.node == holder || (is_data && Contains(holders, target.node))) continue;
      ++sends;
      if (!is_beside(holder) && !(is_data && std::ranges::any_of(holders, is_beside))) ++crossings;
    }
    by_crossings[crossings].push_back({holder, std::max<size_t>(sends, 1)});
  }
  return by_crossings.begin()->second;
}

// Each round takes a segment's shares back and deals them out again, now that it knows the others'.
void Balance(std::vector<Segment>& segments, uint64_t share_rows) {
  std::map<std::string, uint64_t> load;
  for (int round = 0; round < kBalancingRounds; ++round) {
    for (Segment& segment : segments) {
      for (Segment::Replica& replica : segment.replicas) {
        load[replica.node] -= std::exchange(replica.shares, 0) * replica.sends;
      }
      for (uint64_t row = segment.rows.begin; row < segment.rows.end; row += share_rows) {
        Segment::Replica& idlest = *std::ranges::min_element(
            segment.replicas, {}, [&](const auto& each) { return load[each.node] + each.sends; });
        ++idlest.shares;
        load[idlest.node] += idlest.sends;
      }
    }
  }
}

}  // namespace

Status ValidateTask(const EncodeTask& task) {
  const Stripe& stripe = task.group.stripe;
  if (task.group.id > std::numeric_limits<int64_t>::max() - stripe.code().units()) {
    return InvalidEncode("the ids of group {} overflow", task.group.id);
  }
  if (task.targets.empty()) return InvalidEncode("there is no target");
  std::set<int> indices;
  for (const Target& target : task.targets) {
    if (!stripe.Stores(target.index) || !indices.insert(target.index).second) {
      return InvalidEncode("block {} is empty, out of range or a target twice", target.index);
    }
  }
  if (task.streamed) SL_TRY(ValidateStreamed(stripe, task.targets, *task.streamed));
  return ValidateSources(task);
}

Result<Plan> PlanEncode(const EncodeTask& task, const Topology& topology) {
  SL_TRY(ValidateTask(task));
  const EncodeLayout layout(task);
  Plan plan{"encode", task.slice_bytes};
  uint32_t next_stream = 0;
  if (task.streamed) {
    const Rows rows{task.streamed->offset, task.streamed->offset + task.streamed->bytes};
    const std::string& encoder = task.sources[layout.MainSource(rows)].nodes.front();
    AddEncodeRun(task, layout, topology, rows, encoder, next_stream, plan);
    return Checked(std::move(plan));
  }

  std::vector<Segment> segments;
  for (const Rows rows : layout.Segments()) {
    segments.push_back(
        {rows, ChooseReplicas(task, topology, task.sources[layout.MainSource(rows)].nodes)});
  }
  const uint64_t cell_bytes = task.group.stripe.cell_bytes();
  const uint64_t share_rows =
      (task.group.stripe.BlockBytes(0) / cell_bytes / kMaxShares + 1) * cell_bytes;
  Balance(segments, share_rows);
  for (const Segment& segment : segments) {
    Rows rows{.end = segment.rows.begin};
    for (const Segment::Replica& replica : segment.replicas) {
      rows = {rows.end, std::min(rows.end + replica.shares * share_rows, segment.rows.end)};
      if (rows.begin < rows.end)
        AddEncodeRun(task, layout, topology, rows, replica.node, next_stream, plan);
    }
  }
  return Checked(std::move(plan));
}

}  // namespace stripeline
