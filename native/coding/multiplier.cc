#include "coding/multiplier.h"

#include <isa-l/erasure_code.h>

#include "base/bytes.h"

namespace stripeline {
namespace {

constexpr size_t kTableBytesPerCoefficient = 32;
constexpr size_t kMaxCallBytes = kGiB;  // ISA-L takes lengths as int.

}  // namespace

Multiplier::Multiplier(const Matrix& matrix) {
  Row coefficients;
  for (const Row& row : matrix) coefficients.insert(coefficients.end(), row.begin(), row.end());
  tables_.resize(coefficients.size() * kTableBytesPerCoefficient);
  ec_init_tables(static_cast<int>(matrix.front().size()), static_cast<int>(matrix.size()),
                 coefficients.data(), tables_.data());
}

void Multiplier::Apply(std::span<const uint8_t* const> inputs, std::span<uint8_t* const> outputs,
                       size_t bytes) const {
  // Unlike the kernels under it, ec_encode_data takes lengths shorter than a vector. It writes only
  // to the outputs, though its signature does not say so.
  const auto encode = [&](const uint8_t* const* from, uint8_t* const* to, size_t length) {
    ec_encode_data(static_cast<int>(length), static_cast<int>(inputs.size()),
                   static_cast<int>(outputs.size()), const_cast<uint8_t*>(tables_.data()),
                   const_cast<uint8_t**>(from), const_cast<uint8_t**>(to));
  };
  if (bytes <= kMaxCallBytes) return encode(inputs.data(), outputs.data(), bytes);

  std::vector<const uint8_t*> from(inputs.begin(), inputs.end());
  std::vector<uint8_t*> to(outputs.begin(), outputs.end());
  for (; bytes > kMaxCallBytes; bytes -= kMaxCallBytes) {
    encode(from.data(), to.data(), kMaxCallBytes);
    for (const uint8_t*& input : from) input += kMaxCallBytes;
    for (uint8_t*& output : to) output += kMaxCallBytes;
  }
  encode(from.data(), to.data(), bytes);
}

}  // namespace stripeline
