// Small matrices over GF(2^8) with the polynomial 0x11d, which all supported codes share.
#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"

namespace stripeline {

using Row = std::vector<uint8_t>;
using Matrix = std::vector<Row>;

uint8_t GfMultiply(uint8_t a, uint8_t b);
uint8_t GfInverse(uint8_t nonzero);

// Returns C such that C x `known` = `wanted`: one row for each wanted row, one column for each
// known row. A known row that depends on earlier ones gets a column of zeros.
// kUnrecoverable if a wanted row is outside their span.
Result<Matrix> SolveCombination(const Matrix& known, const Matrix& wanted);

}  // namespace stripeline
