#include "plan/patch.h"

#include <algorithm>
#include <set>

#include "update/commit_plan.h"

namespace stripeline {
namespace {

constexpr size_t kMaxChangedCells = 1 << 16;

Error InvalidPatch(std::string message) {
  return {ErrorCode::kInvalidArgument, std::move(message)};
}

Ranges RangesOf(const update::Extents& extents) {
  Ranges ranges;
  ranges.reserve(extents.size());
  for (const update::Extent extent : extents) ranges.push_back({extent.offset, extent.bytes});
  return ranges;
}

struct BlockChange {
  update::Extents in_block;
  update::Extents in_batch;
};

Result<std::map<int, BlockChange>> ChangesByBlock(const PatchTask& task) {
  const uint64_t cell_bytes = task.group.stripe.cell_bytes();
  const uint64_t data_units = task.group.stripe.code().data_units();
  std::map<int, BlockChange> blocks;
  uint64_t packed = task.skipped_bytes;
  size_t cells = 0;
  for (RangeCursor cursor(task.changes); !cursor.done();) {
    if (++cells > kMaxChangedCells) {
      return InvalidPatch(fmt::format("the changes touch over {} cells", kMaxChangedCells));
    }
    const uint64_t cell = cursor.offset() / cell_bytes;
    const uint64_t within = cursor.offset() % cell_bytes;
    const uint64_t bytes = std::min(cursor.run_bytes(), cell_bytes - within);
    BlockChange& change = blocks[static_cast<int>(cell % data_units)];
    update::Extend(change.in_block, {cell / data_units * cell_bytes + within, bytes});
    update::Extend(change.in_batch, {packed, bytes});
    packed += bytes;
    cursor.Advance(bytes);
  }
  return blocks;
}

Status CheckTargets(const PatchTask& task) {
  std::set<int> indices;
  std::set<std::string> nodes;
  for (const Target& target : task.targets) {
    if (!task.group.stripe.Stores(target.index)) {
      return InvalidPatch(fmt::format("the group has no block {}", target.index));
    }
    if (!indices.insert(target.index).second || target.node.empty() ||
        !nodes.insert(target.node).second) {
      return InvalidPatch("each target needs an index and a node of its own");
    }
  }
  if (indices.empty()) return InvalidPatch("there is no target");
  SL_ASSIGN(const auto changes, ChangesByBlock(task));
  for (const auto& [index, change] : changes) {
    if (!indices.contains(index)) {
      return MakeError(ErrorCode::kUnavailable, "block {} changes, and has no node", index);
    }
  }
  return {};
}

// Turns flows into steps. Each step computes one value, at the offsets that it has in a block.
class Builder {
 public:
  Builder(const PatchTask& task, const Topology& topology) : task_(task), topology_(topology) {
    for (const Target& target : task.targets) targets_[target.index] = &target;
  }

  PatchPlan Build(const std::map<int, BlockChange>& changes) && {
    const Code& code = task_.group.stripe.code();
    update::DirtyStripe stripe{.racks = std::vector<int>(targets_.rbegin()->first + 1)};
    std::map<std::string, int> racks;
    for (const auto& [index, target] : targets_) {
      const int next = static_cast<int>(racks.size());
      stripe.racks[index] = racks.try_emplace(RackOf(target->node), next).first->second;
      if (const auto change = changes.find(index); change != changes.end()) {
        AddDelta(index, change->second);
        stripe.deltas.push_back({index, index, change->second.in_block});
      } else if (index >= code.data_units() && !changes.empty()) {
        stripe.parities.push_back(index);
      } else {
        AddUnchanged(index);
      }
    }
    const update::CommitPlan commit =
        update::PlanCommit(code, stripe, update::CommitScheme::kCheapest);
    for (const auto& [parity, flow] : commit.flows) Store(ValueOf(flow), parity);
    result_.cross_rack_bytes += commit.cross_rack_bytes;
    result_.plan.scheme = "patch";
    result_.plan.slice_bytes = task_.slice_bytes;
    return std::move(result_);
  }

 private:
  struct Value {
    size_t step = 0;
    Row row;
    update::Extents extents;
  };

  const std::string& RackOf(const std::string& node) const { return topology_.HostOf(node).rack; }

  size_t AddStep(const std::string& node, std::vector<Input> inputs) {
    result_.plan.steps.push_back({node, std::move(inputs)});
    return result_.plan.steps.size() - 1;
  }

  void Emit(const Value& value, std::variant<Stream, Sink> to) {
    result_.plan.steps[value.step].outputs.push_back(
        {value.row, RangesOf(value.extents), std::move(to)});
  }

  Input Fetch(const Value& value) {
    const Stream stream{next_stream_++};
    Emit(value, stream);
    return {RangesOf(value.extents), stream};
  }

  void Store(const Value& delta, int index) {
    Emit(delta, Sink{.kind = Sink::Kind::kAddToBase,
                     .label = static_cast<uint32_t>(index),
                     .ranges = RangesOf(delta.extents),
                     .block = task_.group.Block(index),
                     .placement = targets_.at(index)->placement,
                     .base = task_.base.Block(index)});
  }

  void AddUnchanged(int index) {
    const Input nothing{{}, BlockRead{task_.base.Block(index)}};
    Store({AddStep(targets_.at(index)->node, {nothing}), {1}}, index);
  }

  void AddDelta(int index, const BlockChange& change) {
    const std::string& node = targets_.at(index)->node;
    const std::string& replica =
        *std::ranges::min_element(task_.batch.nodes, {}, [&](const std::string& each) {
          return std::pair(RackOf(each) != RackOf(node), each != node);
        });
    const Ranges at = RangesOf(change.in_block);
    if (RackOf(replica) != RackOf(node)) result_.cross_rack_bytes += TotalBytes(at);
    const Sink check{.label = kOldAndNewLabel + index, .ranges = at};

    const Input batch{at, BlockRead{task_.batch.block, RangesOf(change.in_batch)}};
    const Value fresh{AddStep(replica, {batch}), {1}, change.in_block};
    Emit(fresh, check);
    const Input old{at, BlockRead{task_.base.Block(index), at}};
    const Value delta{AddStep(node, {old, Fetch(fresh)}), {1, 1}, change.in_block};
    Emit({delta.step, {1, 0}, delta.extents}, check);
    Store(delta, index);
    deltas_[{index, index}] = delta;
  }

  // The block whose delta `flow` only passes on, or -1.
  static int PassedBlock(const update::Flow& flow) {
    if (flow.terms.empty()) return flow.block;
    return flow.terms.size() == 1 && flow.terms[0].coefficient == 1 ? PassedBlock(flow.terms[0])
                                                                    : -1;
  }

  // A delta comes to each node once, however many sums there need it.
  Value DeltaAt(int node, int block, const update::Flow& from) {
    if (const auto known = deltas_.find({node, block}); known != deltas_.end())
      return known->second;
    const update::Flow& earlier = from.node == node ? from.terms.at(0) : from;
    if (earlier.node == node) return DeltaAt(node, block, earlier);
    const Value source = DeltaAt(earlier.node, block, earlier);
    return deltas_[{node, block}] = {
               AddStep(targets_.at(node)->node, {Fetch(source)}), {1}, source.extents};
  }

  Value ValueOf(const update::Flow& sum) {
    Value value;
    std::vector<Input> inputs;
    for (const update::Flow& term : sum.terms) {
      const int block = PassedBlock(term);
      const Value part = block < 0 ? ValueOf(term) : DeltaAt(sum.node, block, term);
      inputs.push_back(Fetch(part));
      value.row.push_back(term.coefficient);
      value.extents = update::Union(value.extents, part.extents);
    }
    value.step = AddStep(targets_.at(sum.node)->node, std::move(inputs));
    return value;
  }

  const PatchTask& task_;
  const Topology& topology_;
  std::map<int, const Target*> targets_;
  std::map<std::pair<int, int>, Value> deltas_;  // By the index that a node keeps, and by block.
  uint32_t next_stream_ = 0;
  PatchPlan result_;
};

}  // namespace

Status ValidateTask(const PatchTask& task) {
  if (task.changes.size() > kMaxPatchChanges) {
    return InvalidPatch(fmt::format("a group takes at most {} changes at once", kMaxPatchChanges));
  }
  SL_TRY(ValidateRanges(task.changes));
  if (EndOffset(task.changes) > task.group.stripe.data_bytes()) {
    return InvalidPatch("a change passes the end of the group");
  }
  SL_TRY(CheckTargets(task));
  if (task.changes.empty()) return {};
  const uint64_t batch_bytes = task.batch.block.bytes;
  if (batch_bytes > kMaxOffset || task.skipped_bytes > batch_bytes ||
      TotalBytes(task.changes) > batch_bytes - task.skipped_bytes) {
    return InvalidPatch("the batch is shorter than the changes");
  }
  if (task.batch.nodes.empty()) {
    return MakeError(ErrorCode::kUnavailable, "no helper can read {}", task.batch.block.ToString());
  }
  return {};
}

Result<PatchPlan> PlanPatch(const PatchTask& task, const Topology& topology) {
  SL_TRY(ValidateTask(task));
  SL_ASSIGN(const auto changes, ChangesByBlock(task));
  PatchPlan built = Builder(task, topology).Build(changes);
  SL_TRY(ValidatePlan(built.plan));
  return built;
}

}  // namespace stripeline
