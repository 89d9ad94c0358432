#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "coding/multiplier.h"
#include "helper/engine/port.h"
#include "plan/plan.h"

namespace stripeline {

// Walks one step's positions, multiplying whatever its ports have ready.
class StepRunner {
 public:
  // The ports are in the step's order. `step` must outlive this object.
  StepRunner(const Step& step, size_t slice_bytes, std::vector<std::unique_ptr<InputPort>> inputs,
             std::vector<std::unique_ptr<OutputPort>> outputs);

  // Does a few slices' work, below `position_limit`. False if it could do none.
  Result<bool> Advance(uint64_t position_limit);
  // After Advance returned false.
  void Await(Stall& stall) const;

  // Whether every output is delivered.
  bool done() const { return done_; }
  // After Advance failed.
  Blame blame() const { return last_called_->blame(); }
  // The port that the last Advance stopped at, if any.
  const Port* blocked_port() const { return blocked_port_; }
  // How far it has come. Past every offset once it has walked all.
  uint64_t position() const { return segment_.position; }
  uint64_t walked() const { return walked_; }
  uint64_t compute_nanos() const { return compute_nanos_; }

 private:
  // A stretch of positions over which the same ports are in play.
  struct Segment {
    uint64_t position = 0;
    uint64_t bytes = 0;
    std::vector<size_t> ports;  // Ascending. Inputs are numbered first, then outputs.
  };

  // How the outputs in play follow from the inputs in play.
  struct Recipe {
    std::vector<size_t> ports;
    size_t input_count = 0;
    // For each output, the input that it merely repeats, if it does. The rest are multiplied.
    std::vector<std::optional<size_t>> repeats;
    std::optional<Multiplier> multiplier;
  };

  bool FindSegment();
  void PrepareRecipe();
  Result<size_t> GatherViews(size_t bytes);
  void Compute(size_t bytes);
  Status FlushOutputs(bool walked_all);

  const Step& step_;
  const size_t slice_bytes_;
  std::vector<std::unique_ptr<InputPort>> inputs_;
  std::vector<std::unique_ptr<OutputPort>> outputs_;
  std::vector<RangeCursor> cursors_;  // By port number.

  Segment segment_;
  Recipe recipe_;
  std::vector<const uint8_t*> input_views_;
  std::vector<uint8_t*> product_views_;

  const Port* last_called_ = nullptr;
  const Port* blocked_port_ = nullptr;
  bool at_limit_ = false;
  bool done_ = false;
  uint64_t walked_ = 0;
  uint64_t compute_nanos_ = 0;
};

}  // namespace stripeline
