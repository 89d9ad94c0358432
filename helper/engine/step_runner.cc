#include "helper/engine/step_runner.h"

#include <algorithm>
#include <limits>

namespace stripeline {
namespace {

// How far a step goes before its outputs are flushed and the node's other steps get their turn.
constexpr size_t kSlicesPerTurn = 4;

std::optional<size_t> RepeatedInput(const Row& row) {
  const auto one = std::find(row.begin(), row.end(), 1);
  const auto zeros = static_cast<size_t>(std::count(row.begin(), row.end(), 0));
  if (one == row.end() || zeros + 1 != row.size()) return std::nullopt;
  return one - row.begin();
}

}  // namespace

StepRunner::StepRunner(const Step& step, size_t slice_bytes,
                       std::vector<std::unique_ptr<InputPort>> inputs,
                       std::vector<std::unique_ptr<OutputPort>> outputs)
    : step_(step),
      slice_bytes_(slice_bytes),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)) {
  for (const Input& input : step.inputs) cursors_.emplace_back(input.at);
  for (const Output& output : step.outputs) cursors_.emplace_back(output.at);
}

Result<bool> StepRunner::Advance(uint64_t position_limit) {
  const uint64_t walked_before = walked_;
  blocked_port_ = nullptr;
  at_limit_ = false;
  bool has_segment = FindSegment();
  while (has_segment && walked_ - walked_before < kSlicesPerTurn * slice_bytes_) {
    at_limit_ = segment_.position >= position_limit;
    if (at_limit_) break;
    if (recipe_.ports != segment_.ports) PrepareRecipe();
    SL_ASSIGN(const size_t bytes,
              GatherViews(std::min(segment_.bytes, position_limit - segment_.position)));
    if (bytes == 0) break;
    Compute(bytes);
    for (const size_t port : segment_.ports) cursors_[port].Advance(bytes);
    walked_ += bytes;
    has_segment = FindSegment();
  }
  SL_TRY(FlushOutputs(!has_segment));
  return walked_ != walked_before || done_;
}

void StepRunner::Await(Stall& stall) const {
  stall.busy |= at_limit_;
  if (blocked_port_ != nullptr) blocked_port_->Await(stall);
  for (const auto& output : outputs_) output->AwaitFlush(stall);
}

bool StepRunner::FindSegment() {
  constexpr uint64_t kNone = std::numeric_limits<uint64_t>::max();
  segment_.position = kNone;
  for (const RangeCursor& cursor : cursors_) {
    if (!cursor.done()) segment_.position = std::min(segment_.position, cursor.offset());
  }
  segment_.bytes = slice_bytes_;
  segment_.ports.clear();
  for (size_t port = 0; port < cursors_.size(); ++port) {
    const RangeCursor& cursor = cursors_[port];
    if (cursor.done()) continue;
    const uint64_t gap = cursor.offset() - segment_.position;
    if (gap == 0) segment_.ports.push_back(port);
    segment_.bytes = std::min(segment_.bytes, gap == 0 ? cursor.run_bytes() : gap);
  }
  return segment_.position != kNone;
}

void StepRunner::PrepareRecipe() {
  const std::vector<size_t>& ports = segment_.ports;
  const auto first_output = std::lower_bound(ports.begin(), ports.end(), inputs_.size());
  recipe_ = {.ports = ports, .input_count = static_cast<size_t>(first_output - ports.begin())};
  Matrix matrix;
  for (auto output = first_output; output != ports.end(); ++output) {
    Row row;
    for (auto input = ports.begin(); input != first_output; ++input) {
      row.push_back(step_.outputs[*output - inputs_.size()].row[*input]);
    }
    recipe_.repeats.push_back(RepeatedInput(row));
    if (!recipe_.repeats.back()) matrix.push_back(std::move(row));
  }
  if (recipe_.input_count > 0 && !matrix.empty()) recipe_.multiplier.emplace(matrix);
}

// Returns how many of `bytes` every port in play is ready for.
Result<size_t> StepRunner::GatherViews(size_t bytes) {
  input_views_.clear();
  product_views_.clear();
  for (size_t i = 0; i < recipe_.input_count; ++i) {
    InputPort& input = *inputs_[recipe_.ports[i]];
    last_called_ = &input;
    SL_ASSIGN(const ByteView view, input.Peek());
    if (view.empty()) {
      blocked_port_ = &input;
      return size_t{0};
    }
    input_views_.push_back(view.data());
    bytes = std::min(bytes, view.size());
  }
  for (size_t i = 0; i < recipe_.repeats.size(); ++i) {
    OutputPort& output = *outputs_[recipe_.ports[recipe_.input_count + i] - inputs_.size()];
    last_called_ = &output;
    SL_ASSIGN(const MutableByteView room, output.Room());
    if (room.empty()) {
      blocked_port_ = &output;
      return size_t{0};
    }
    if (!recipe_.repeats[i]) product_views_.push_back(room.data());
    bytes = std::min(bytes, room.size());
  }
  return bytes;
}

void StepRunner::Compute(size_t bytes) {
  const TimePoint start = Clock::now();
  if (recipe_.multiplier) {
    recipe_.multiplier->Apply(input_views_, product_views_, bytes);
  } else {
    for (uint8_t* product : product_views_) std::fill_n(product, bytes, 0);
  }
  auto product = product_views_.begin();
  for (size_t i = 0; i < recipe_.repeats.size(); ++i) {
    const uint8_t* result = recipe_.repeats[i] ? input_views_[*recipe_.repeats[i]] : *product++;
    outputs_[recipe_.ports[recipe_.input_count + i] - inputs_.size()]->Put({result, bytes});
  }
  compute_nanos_ += std::chrono::nanoseconds(Clock::now() - start).count();
  for (size_t i = 0; i < recipe_.input_count; ++i) inputs_[recipe_.ports[i]]->Consume(bytes);
}

Status StepRunner::FlushOutputs(bool walked_all) {
  bool delivered_all = true;
  for (const auto& output : outputs_) {
    last_called_ = output.get();
    SL_ASSIGN(const bool delivered, output->Flush());
    delivered_all &= delivered;
  }
  done_ = walked_all && delivered_all;
  return {};
}

}  // namespace stripeline
