#include "plan/in_place.h"

#include <utility>

#include "base/contains.h"
#include "plan/planners/pipeline_search.h"
#include "plan/planners/repair_builder.h"

namespace stripeline {
namespace {

constexpr uint64_t kShareUnitBytes = 64 * kKiB;  // Whole checksum chunks.
constexpr uint64_t kLeastShareBytes = 256 * kKiB;

// Lays pipelines into a plan. Every step's positions start at 0, so that all walk together.
class ParityBuilder {
 public:
  ParityBuilder(const RepairTask& task, std::string_view scheme)
      : task_(task), plan_{std::string(scheme), task.slice_bytes} {}

  Status Add(const Pipeline& pipeline, const Extent& share) {
    share_ = share;
    Indices sources;
    for (const Pipeline::Read& read : pipeline.reads) sources.push_back(read.index);
    SL_ASSIGN(const Matrix rows, task_.group.stripe.Decoder(sources, IndicesOf(task_.targets)));
    std::vector<Input> sums;
    for (size_t stop = 0; stop < pipeline.chain.size(); ++stop) {
      sums = AddStop(pipeline, stop, rows, std::move(sums));
    }
    for (size_t t = 0; t < sums.size(); ++t) AddTarget(task_.targets[t], sums[t]);
    for (const Holder& holder : UsableSurvivors(task_)) {
      if (!Contains(sources, holder.index)) AddWitness(holder, pipeline);
    }
    return {};
  }

  Result<Plan> Finish() && {
    SL_TRY(ValidatePlan(plan_));
    return std::move(plan_);
  }

 private:
  // Takes the partial parities from the stop before, and returns those for the next.
  std::vector<Input> AddStop(const Pipeline& pipeline, size_t stop, const Matrix& rows,
                             std::vector<Input> sums) {
    Step step{.node = pipeline.chain[stop]};
    std::vector<size_t> columns;
    for (size_t column = 0; column < pipeline.reads.size(); ++column) {
      const Pipeline::Read& read = pipeline.reads[column];
      if (read.stop != stop || BytesOf(read.index) == 0) continue;
      columns.push_back(column);
      if (read.holder == step.node) {
        Read(step, read.index);
        continue;
      }
      Step feed{.node = read.holder};
      Read(feed, read.index);
      step.inputs.push_back(Send(feed, {1}, BytesOf(read.index)));
      Append(std::move(feed));
    }
    step.inputs.insert(step.inputs.end(), sums.begin(), sums.end());
    if (step.inputs.empty()) return {};

    std::vector<Input> onward;
    for (size_t t = 0; t < rows.size(); ++t) {
      Row row(step.inputs.size());
      for (size_t i = 0; i < columns.size(); ++i) row[i] = rows[t][columns[i]];
      if (!sums.empty()) row[columns.size() + t] = 1;
      onward.push_back(Send(step, std::move(row), share_.bytes));
    }
    Append(std::move(step));
    return onward;
  }

  void AddTarget(const Target& target, const Input& sum) {
    const Sink part{.kind = Sink::Kind::kBlockPart,
                    .label = static_cast<uint32_t>(target.index),
                    .ranges = {share_},
                    .block = task_.group.Block(target.index),
                    .placement = target.placement};
    Append({target.node, {sum}, {{{1}, sum.at, part}}});
  }

  // A block that the pipeline does without is still read, on a node of the chain if one has it.
  void AddWitness(const Holder& first, const Pipeline& pipeline) {
    if (BytesOf(first.index) == 0) return;
    Step step{.node = first.node};
    for (const Holder& holder : task_.survivors) {
      if (holder.index == first.index && Contains(pipeline.chain, holder.node))
        step.node = holder.node;
    }
    Read(step, first.index);
    Append(std::move(step));
  }

  uint64_t BytesOf(int index) const {
    return BytesBefore({share_}, task_.group.stripe.BlockBytes(index));
  }

  void Read(Step& step, int index) const {
    const Ranges at = Span(0, BytesOf(index));
    const Ranges ranges = Span(share_.offset, BytesOf(index));
    step.inputs.push_back({at, BlockRead{task_.group.Block(index), ranges}});
    Row row(step.inputs.size());
    row.back() = 1;
    step.outputs.push_back(
        {row, at, Sink{.label = static_cast<uint32_t>(index), .ranges = ranges}});
  }

  Input Send(Step& step, Row row, uint64_t bytes) {
    const Stream stream{next_stream_++};
    step.outputs.push_back({std::move(row), Span(0, bytes), stream});
    return {Span(0, bytes), stream};
  }

  void Append(Step step) {
    for (Output& output : step.outputs) output.row.resize(step.inputs.size());
    plan_.steps.push_back(std::move(step));
  }

  const RepairTask& task_;
  Plan plan_;
  Extent share_;
  uint32_t next_stream_ = 0;
};

Status ValidateParityTask(const RepairTask& task) {
  const Stripe& stripe = task.group.stripe;
  SL_TRY(ValidateTaskShape(task));
  if (task.group.members.empty() || stripe.code().units() > kMaxInPlaceUnits) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a stripe that is coded in place has at most {} whole blocks",
                     kMaxInPlaceUnits);
  }
  for (int index = 0; index < stripe.stored_data_units(); ++index) {
    if (!Holds(task.survivors, index)) {
      return MakeError(ErrorCode::kUnavailable, "no helper can read {}",
                       task.group.Block(index).ToString());
    }
  }
  return {};
}

Result<std::vector<Pipeline>> ChooseFor(std::string_view scheme, const RepairTask& task,
                                        const Topology& topology) {
  if (scheme == "pipelines") {
    return BestPipelines(task, topology, EndOfRebuild(task) / kLeastShareBytes);
  }
  if (scheme == "few-nodes") return BestPipelines(OnFewestNodes(task), topology, 1);
  if (scheme == "single-encoder") return std::vector{BestSingleEncoder(task, topology)};
  return MakeError(ErrorCode::kInvalidArgument,
                   "the scheme \"{:.64}\" is unknown; use pipelines, few-nodes or single-encoder",
                   scheme);
}

}  // namespace

Result<Plan> PlanParity(std::string_view scheme, const RepairTask& task, const Topology& topology) {
  SL_TRY(ValidateParityTask(task));
  SL_ASSIGN(const std::vector<Pipeline> pipelines, ChooseFor(scheme, task, topology));
  const uint64_t bytes = task.group.stripe.cell_bytes();
  const auto start_of = [&](size_t i) {
    if (i == pipelines.size()) return bytes;
    return bytes * i / pipelines.size() / kShareUnitBytes * kShareUnitBytes;
  };
  ParityBuilder builder(task, scheme);
  for (size_t i = 0; i < pipelines.size(); ++i) {
    SL_TRY(builder.Add(pipelines[i], {start_of(i), start_of(i + 1) - start_of(i)}));
  }
  return std::move(builder).Finish();
}

Result<Plan> PlanCopy(const CopyTask& task) {
  const auto label = static_cast<uint32_t>(task.target.index);
  const Ranges all = Span(0, task.block.bytes);
  Sink sink{.label = label, .block = task.copy, .placement = task.target.placement};
  Plan plan{"copy", task.slice_bytes};
  if (task.holder == task.target.node) {
    const Ranges read = task.needs_digest ? all : Ranges();
    sink.kind = Sink::Kind::kAddToBase;
    sink.base = task.block;
    plan.steps = {{task.holder,
                   {{read, BlockRead{task.block, read}}},
                   {{{1}, read, Sink{.label = label, .ranges = read}}, {{1}, {}, sink}}}};
  } else {
    sink.kind = Sink::Kind::kStagedBlock;
    sink.ranges = all;
    plan.steps = {{task.holder, {{all, BlockRead{task.block, all}}}, {{{1}, all, Stream()}}},
                  {task.target.node, {{all, Stream()}}, {{{1}, all, sink}}}};
  }
  SL_TRY(ValidatePlan(plan));
  return plan;
}

}  // namespace stripeline
