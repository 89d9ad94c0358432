#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coding/matrix.h"

namespace stripeline {

// Applies a matrix to slices with ISA-L's vector kernels. Its expanded tables suit this processor
// only, so they never leave the object.
class Multiplier {
 public:
  // `matrix` has at least one row and one column.
  explicit Multiplier(const Matrix& matrix);

  // outputs[r] = sum over c of matrix[r][c] * inputs[c], for `bytes` bytes at any alignment.
  // Whatever the outputs held is overwritten. They must not overlap the inputs.
  void Apply(std::span<const uint8_t* const> inputs, std::span<uint8_t* const> outputs,
             size_t bytes) const;

 private:
  std::vector<uint8_t> tables_;
};

}  // namespace stripeline
