#include "helper/engine/step_opener.h"

#include <algorithm>
#include <bit>

#include "helper/engine/stored_checksums.h"

namespace stripeline {
namespace {

// A plan's blocks on one node share this, twice over, so memory never depends on block size.
constexpr size_t kPieceBytes = 2 * kMiB;
// Archival reads and writes many runs at once, and each piece costs a seek.
constexpr size_t kArchivePieceBytes = 8 * kMiB;
constexpr size_t kMinPieceBytes = 128 * kKiB;
constexpr size_t kSlicesPerPipe = 4;

std::string TokenFor(const Tokens& tokens, const BlockRef& block) {
  const auto found = tokens.find(block.id);
  return found == tokens.end() ? "" : found->second;
}

}  // namespace

StepOpener::StepOpener(const Engine& engine, const Assignment& assignment, DiskAccess disks,
                       StagedOutputs& staged)
    : engine_(engine),
      assignment_(assignment),
      disks_(std::move(disks)),
      staged_(staged),
      slice_bytes_(assignment.plan.slice_bytes) {
  size_t blocks_here = 0;
  for (const Step& step : assignment.plan.steps) {
    const bool here = step.node == assignment.node;
    for (const Input& input : step.inputs) {
      const Stream* stream = std::get_if<Stream>(&input.from);
      if (stream != nullptr) ends_[stream->id].receiver = step.node;
      if (stream == nullptr && here) ++blocks_here;
    }
    for (const Output& output : step.outputs) {
      if (const auto* stream = std::get_if<Stream>(&output.to))
        ends_[stream->id].sender = step.node;
      if (output.stages_block() && here) ++blocks_here;
    }
  }
  const size_t shared_bytes = assignment.writer ? kArchivePieceBytes : kPieceBytes;
  piece_bytes_ = std::clamp(shared_bytes / std::bit_ceil(blocks_here), kMinPieceBytes, kPieceBytes);
}

Result<OpenStep> StepOpener::Open(const Step& step) {
  const Sink* sink = std::get_if<Sink>(&step.outputs.front().to);
  if (step.optional && sink != nullptr && sink->kind == Sink::Kind::kChecksums) {
    return OpenStoredChecksums(std::get<BlockRead>(step.inputs.front().from).block, sink->label);
  }
  OpenStep opened{.optional = step.optional};
  std::vector<std::unique_ptr<InputPort>> inputs;
  std::vector<std::unique_ptr<OutputPort>> outputs;
  for (const Input& input : step.inputs) {
    SL_ASSIGN(inputs.emplace_back(), OpenInput(input, opened));
  }
  for (const Output& output : step.outputs) {
    SL_ASSIGN(outputs.emplace_back(), OpenOutput(output, opened));
  }
  opened.only_fingerprints = opened.fingerprints.size() == outputs.size();
  opened.runner =
      std::make_unique<StepRunner>(step, slice_bytes_, std::move(inputs), std::move(outputs));
  return opened;
}

// Only the open block tells how long its checksums are, so the plan cannot have this step.
Result<OpenStep> StepOpener::OpenStoredChecksums(const BlockRef& block, uint32_t label) {
  SL_ASSIGN(auto reader, OpenBlock(block));
  BlockRead read{block};
  read.block.bytes = ChecksumFileBytes(reader->layout(), block.bytes) - kChecksumHeaderBytes;
  const Ranges all = read.ranges = Span(0, read.block.bytes);
  OpenStep opened{.optional = true, .only_fingerprints = true, .layout = reader->layout()};
  opened.stand_in = std::make_unique<Step>(
      Step{assignment_.node, {{all, read}}, {{{1}, all, Sink{.label = label, .ranges = all}}}});

  auto input = std::make_unique<BlockInput>(
      read, std::make_unique<StoredChecksums>(std::move(reader)), piece_bytes_, disks_);
  opened.reads.push_back(input.get());
  std::vector<std::unique_ptr<InputPort>> inputs;
  inputs.push_back(std::move(input));
  std::vector<std::unique_ptr<OutputPort>> outputs;
  SL_ASSIGN(outputs.emplace_back(), OpenOutput(opened.stand_in->outputs.front(), opened));
  opened.runner = std::make_unique<StepRunner>(*opened.stand_in, slice_bytes_, std::move(inputs),
                                               std::move(outputs));
  return opened;
}

Result<std::unique_ptr<InputPort>> StepOpener::OpenInput(const Input& input, OpenStep& step) {
  if (const auto* read = std::get_if<BlockRead>(&input.from)) {
    SL_ASSIGN(auto reader, OpenBlock(read->block));
    if (!step.layout) step.layout = reader->layout();
    auto port = std::make_unique<BlockInput>(*read, std::move(reader), piece_bytes_, disks_);
    SL_TRY(port->Prefetch());
    step.reads.push_back(port.get());
    return {std::move(port)};
  }
  const Stream stream = std::get<Stream>(input.from);
  const std::string& sender = ends_[stream.id].sender;
  if (sender == assignment_.node) return {std::make_unique<PipeInput>(PipeOf(stream))};
  auto port = std::make_unique<StreamInput>(
      StreamSpec{{assignment_.attempt, false, stream.id},
                 sender,
                 TotalBytes(input.at),
                 slice_bytes_,
                 /*takes_turns=*/false,
                 /*serves_client=*/false,
                 /*is_one_of_many=*/assignment_.writer.has_value()},
      assignment_.addresses.at(sender), engine_.pool, engine_.receive_cap);
  step.receives.push_back(port.get());
  return {std::move(port)};
}

Result<std::unique_ptr<OutputPort>> StepOpener::OpenOutput(const Output& output, OpenStep& step) {
  const uint64_t bytes = TotalBytes(output.at);
  if (const auto* stream = std::get_if<Stream>(&output.to)) {
    const std::string& receiver = ends_[stream->id].receiver;
    if (receiver == assignment_.node) return {std::make_unique<PipeOutput>(PipeOf(*stream))};
    const bool strided = !output.at.empty() && output.at.front().count > 1;
    return OpenSend(
        {{assignment_.attempt, false, stream->id}, receiver, bytes, slice_bytes_, strided}, step);
  }
  const Sink& sink = std::get<Sink>(output.to);
  if (sink.stages_block()) return OpenStaged(sink, step);
  if (sink.kind == Sink::Kind::kOrderedStream) {
    return OpenSend({{assignment_.attempt, true, sink.label}, "", bytes, slice_bytes_}, step);
  }
  auto port = std::make_unique<FingerprintOutput>(sink, slice_bytes_);
  step.fingerprints.push_back(port.get());
  return {std::move(port)};
}

Result<std::unique_ptr<OutputPort>> StepOpener::OpenSend(StreamSpec spec, OpenStep& step) {
  blame_ = {};
  spec.serves_client = assignment_.client.has_value();
  const uint64_t bytes = spec.total_bytes;
  SL_ASSIGN(auto port,
            StreamOutput::Offer(std::move(spec), engine_.exchange, engine_.send_cap, disks_.waker));
  step.sends.push_back(port.get());
  return WithFaults(std::move(port), bytes, slice_bytes_, *engine_.faults);
}

Result<std::unique_ptr<OutputPort>> StepOpener::OpenStaged(const Sink& sink, OpenStep& step) {
  const auto kept = std::find_if(staged_.begin(), staged_.end(),
                                 [&sink](const auto& each) { return each->block() == sink.block; });
  if (kept == staged_.end() || sink.kind == Sink::Kind::kBlockPart) {
    SL_ASSIGN(const std::shared_ptr<StagedOutput> block, Stage(sink));
    step.staged.push_back(staged_.emplace_back(block).get());
    return {std::make_unique<StagedPort>(block, 0)};
  }
  blame_ = {.block = sink.block};
  if (!(*kept)->IsContinuedBy(sink)) {
    return MakeError(ErrorCode::kProtocol,
                     "the plan does not go on from the {} bytes that are kept",
                     (*kept)->resumable_bytes());
  }
  step.staged.push_back(kept->get());
  const uint64_t missing_bytes = sink.block.bytes - (*kept)->resumable_bytes();
  return {std::make_unique<StagedPort>(*kept, TotalBytes(sink.ranges) - missing_bytes)};
}

Result<std::shared_ptr<StagedOutput>> StepOpener::Stage(const Sink& sink) {
  if (sink.repeats_base() && assignment_.writer) {
    SL_ASSIGN(Store* const store, StoreOf(sink.block));
    auto link =
        store->LinkForWriter(sink.block, sink.placement, TokenFor(*assignment_.writer, sink.block),
                             sink.base, TokenFor(*assignment_.writer, sink.base));
    if (link.ok()) {
      return std::make_shared<StagedOutput>(sink, *std::move(link), nullptr, piece_bytes_, disks_);
    }
    if (link.error().code != ErrorCode::kUnavailable) return link.error();
  }
  std::unique_ptr<BlockReader> base;
  if (sink.kind == Sink::Kind::kAddToBase) {
    SL_ASSIGN(base, OpenBlock(sink.base));
  }
  SL_ASSIGN(auto staged, sink.kind == Sink::Kind::kBlockPart ? StagePart(sink) : StageBlock(sink));
  return std::make_shared<StagedOutput>(sink, std::move(staged), std::move(base), piece_bytes_,
                                        disks_);
}

Result<std::unique_ptr<StagedBlock>> StepOpener::StageBlock(const Sink& sink) {
  SL_ASSIGN(Store* const store, StoreOf(sink.block));
  const std::optional<Tokens>& tokens = assignment_.writer;
  SL_ASSIGN(auto staged, tokens ? store->StageForWriter(sink.block, sink.placement,
                                                        TokenFor(*tokens, sink.block))
                                : store->Stage(sink.block, sink.placement));
  return WithFaults(std::move(staged), engine_.faults);
}

Result<std::unique_ptr<StagedBlock>> StepOpener::StagePart(const Sink& sink) {
  const uint64_t offset = sink.ranges.front().offset;
  for (const auto& [block, parts] : parted_) {
    if (block == sink.block) return parts.PartAt(offset);
  }
  SL_ASSIGN(auto staged, StageBlock(sink));
  return parted_.emplace_back(sink.block, BlockParts(std::move(staged), sink.block.bytes))
      .second.PartAt(offset);
}

Result<std::unique_ptr<BlockReader>> StepOpener::OpenBlock(const BlockRef& block) {
  SL_ASSIGN(Store* const store, StoreOf(block));
  const auto open = [&] {
    if (assignment_.client)
      return store->OpenForClient(block, TokenFor(*assignment_.client, block));
    if (assignment_.writer)
      return store->OpenForWriter(block, TokenFor(*assignment_.writer, block));
    return store->Open(block);
  };
  SL_ASSIGN(auto reader, open());
  return WithFaults(std::move(reader), engine_.faults);
}

Result<Store*> StepOpener::StoreOf(const BlockRef& block) {
  blame_ = {.block = block};
  const auto found = engine_.stores.find(block.store);
  if (found != engine_.stores.end()) return found->second.get();
  return MakeError(
      ErrorCode::kNotFound,
      "this helper has no store '{}'; it has 'hdfs', 'qfs', and 'plain' if plain_dir is set",
      block.store);
}

std::shared_ptr<LocalPipe> StepOpener::PipeOf(Stream stream) {
  std::shared_ptr<LocalPipe>& pipe = pipes_[stream.id];
  if (!pipe) pipe = std::make_shared<LocalPipe>(kSlicesPerPipe * slice_bytes_);
  return pipe;
}

}  // namespace stripeline
