#include "coding/matrix.h"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <utility>

namespace stripeline {
namespace {

// A row, and how the known rows make it.
struct Combination {
  Row value;
  Row recipe;
};

struct Pivot {
  size_t column;  // Where `row.value` is 1, and every later pivot is 0.
  Combination row;
};

void AddScaled(Row& sum, uint8_t coefficient, const Row& term) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] ^= GfMultiply(coefficient, term[i]);
}

void Scale(Row& row, uint8_t coefficient) {
  for (uint8_t& element : row) element = GfMultiply(coefficient, element);
}

// Cancels as much of `value` as the pivots can. The recipe gives the part that was cancelled.
Combination Reduce(Row value, const std::vector<Pivot>& pivots, size_t known_rows) {
  Combination rest{std::move(value), Row(known_rows)};
  for (const Pivot& pivot : pivots) {
    const uint8_t coefficient = rest.value[pivot.column];
    if (coefficient == 0) continue;
    AddScaled(rest.value, coefficient, pivot.row.value);
    AddScaled(rest.recipe, coefficient, pivot.row.recipe);
  }
  return rest;
}

size_t FirstNonZero(const Row& row) {
  return std::find_if(row.begin(), row.end(), [](uint8_t x) { return x != 0; }) - row.begin();
}

bool AllHaveWidth(const Matrix& matrix, size_t width) {
  return std::all_of(matrix.begin(), matrix.end(),
                     [width](const Row& row) { return row.size() == width; });
}

}  // namespace

uint8_t GfMultiply(uint8_t a, uint8_t b) { return gf_mul(a, b); }

uint8_t GfInverse(uint8_t nonzero) { return gf_inv(nonzero); }

Result<Matrix> SolveCombination(const Matrix& known, const Matrix& wanted) {
  if (wanted.empty()) return Matrix{};
  const size_t width = wanted.front().size();
  if (!AllHaveWidth(known, width) || !AllHaveWidth(wanted, width)) {
    return MakeError(ErrorCode::kInvalidArgument, "the rows of a matrix differ in length");
  }

  std::vector<Pivot> pivots;
  for (size_t i = 0; i < known.size(); ++i) {
    Combination rest = Reduce(known[i], pivots, known.size());
    const size_t column = FirstNonZero(rest.value);
    if (column == width) continue;
    rest.recipe[i] = 1;
    const uint8_t inverse = GfInverse(rest.value[column]);
    Scale(rest.value, inverse);
    Scale(rest.recipe, inverse);
    pivots.push_back({column, std::move(rest)});
  }

  Matrix solution;
  for (const Row& row : wanted) {
    Combination rest = Reduce(row, pivots, known.size());
    if (FirstNonZero(rest.value) != width) {
      return MakeError(ErrorCode::kUnrecoverable,
                       "wanted row {} is no combination of the {} known rows", solution.size(),
                       known.size());
    }
    solution.push_back(std::move(rest.recipe));
  }
  return solution;
}

}  // namespace stripeline
