#include "coding/matrix.h"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

namespace stripeline {
namespace {

using Products = std::array<uint8_t, 256>;

const Products& ProductsOf(uint8_t factor) {
  static const std::array<Products, 256> table = [] {
    std::array<Products, 256> products{};
    for (int a = 0; a < 256; ++a) {
      for (int b = 0; b < 256; ++b) products[a][b] = gf_mul(a, b);
    }
    return products;
  }();
  return table[factor];
}

// Gaussian elimination in one allocation, since planners run it for every plan that they weigh.
// A line is a row, followed by its recipe: how the known rows make what has been added to it.
class Elimination {
 public:
  Elimination(size_t width, size_t known_rows)
      : width_(width), line_bytes_(width + known_rows), lines_((width + 1) * line_bytes_) {
    columns_.reserve(width);
  }

  // Takes known row `number` as a pivot, unless it depends on earlier ones.
  void Learn(const Row& row, size_t number) {
    if (columns_.size() == width_) return;
    const size_t column = Reduce(row);
    if (column == width_) return;
    const std::span<uint8_t> line = Line(columns_.size());
    line[width_ + number] = 1;
    const Products& scaled = ProductsOf(GfInverse(line[column]));
    for (uint8_t& element : line) element = scaled[element];
    columns_.push_back(column);
  }

  // Nothing if `row` is outside the span of the known rows.
  std::optional<Row> RecipeFor(const Row& row) {
    if (Reduce(row) != width_) return std::nullopt;
    const std::span<uint8_t> recipe = Line(columns_.size()).subspan(width_);
    return Row(recipe.begin(), recipe.end());
  }

 private:
  std::span<uint8_t> Line(size_t number) {
    return {lines_.data() + number * line_bytes_, line_bytes_};
  }

  // Cancels as much of `row` as the pivots can, in the line after theirs. Returns the first column
  // that is left, or the width.
  size_t Reduce(const Row& row) {
    const std::span<uint8_t> rest = Line(columns_.size());
    std::fill(std::copy(row.begin(), row.end(), rest.begin()), rest.end(), 0);
    for (size_t number = 0; number < columns_.size(); ++number) {
      const uint8_t coefficient = rest[columns_[number]];
      if (coefficient == 0) continue;
      const Products& scaled = ProductsOf(coefficient);
      const std::span<const uint8_t> pivot = Line(number);
      for (size_t i = 0; i < rest.size(); ++i) rest[i] ^= scaled[pivot[i]];
    }
    size_t column = 0;
    while (column < width_ && rest[column] == 0) ++column;
    return column;
  }

  const size_t width_;
  const size_t line_bytes_;
  std::vector<uint8_t> lines_;
  std::vector<size_t> columns_;  // Where each pivot is 1, and every later one is 0.
};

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

  Elimination elimination(width, known.size());
  for (size_t i = 0; i < known.size(); ++i) elimination.Learn(known[i], i);

  Matrix solution;
  solution.reserve(wanted.size());
  for (const Row& row : wanted) {
    std::optional<Row> recipe = elimination.RecipeFor(row);
    if (!recipe) {
      return MakeError(ErrorCode::kUnrecoverable,
                       "wanted row {} is no combination of the {} known rows", solution.size(),
                       known.size());
    }
    solution.push_back(*std::move(recipe));
  }
  return solution;
}

}  // namespace stripeline
