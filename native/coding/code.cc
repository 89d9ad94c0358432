#include "coding/code.h"

#include <jerasure/reed_sol.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace stripeline {
namespace {

// Hadoop's Reed-Solomon coders want fewer units than the field has elements.
constexpr uint32_t kMaxUnits = 255;

// Row i, column j: 1 / ((k + i) + j).
Matrix CauchyParity(int k, int m) {
  Matrix parity(m, Row(k));
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < k; ++j) parity[i][j] = GfInverse((k + i) ^ j);
  }
  return parity;
}

// Column j: x^(m+j) modulo the product of (x + 2^t) for t < m. Lowest powers come first.
Matrix PolynomialParity(int k, int m) {
  Row divisor = {1};
  uint8_t root = 1;
  for (int t = 0; t < m; ++t, root = GfMultiply(root, 2)) {
    divisor.insert(divisor.begin(), 0);
    for (int i = 0; i <= t; ++i) divisor[i] ^= GfMultiply(root, divisor[i + 1]);
  }

  Matrix parity(m, Row(k));
  Row remainder(divisor.begin(), divisor.end() - 1);
  for (int j = 0; j < k; ++j) {
    for (int i = 0; i < m; ++i) parity[i][j] = remainder[i];
    const uint8_t carry = remainder.back();
    remainder.pop_back();
    remainder.insert(remainder.begin(), 0);
    for (int i = 0; i < m; ++i) remainder[i] ^= GfMultiply(carry, divisor[i]);
  }
  return parity;
}

// The first row is all ones, so an XOR parity is this code's first.
Matrix JerasureParity(int k, int m) {
  static std::mutex mutex;  // The library sets up its field at first use, with no lock.
  const std::lock_guard lock(mutex);
  const std::unique_ptr<int, decltype(&std::free)> cells(
      reed_sol_vandermonde_coding_matrix(k, m, /*w=*/8), &std::free);
  Matrix parity;
  for (int i = 0; i < m; ++i) parity.emplace_back(cells.get() + i * k, cells.get() + (i + 1) * k);
  return parity;
}

// Row i, column j: (2^i)^j. With over three rows, it is MDS only if k is small.
Matrix PowerParity(int k, int m) {
  Matrix parity(m, Row(k, 1));
  uint8_t base = 1;
  for (Row& row : parity) {
    for (int j = 1; j < k; ++j) row[j] = GfMultiply(row[j - 1], base);
    base = GfMultiply(base, 2);
  }
  return parity;
}

Matrix XorParity(int k, int /*m*/) { return {Row(k, 1)}; }

constexpr std::string_view kLrcName = "lrc-12-2-2";
constexpr int kLrcGroups = 2;
constexpr int kLrcGroupUnits = 6;

// From Huang et al., "Erasure Coding in Windows Azure Storage": two local sums, then the rows a and
// a^2. One group takes its a from the low four bits and the other from the high four, so no sum of
// two in one group equals one in the other. Every loss that any such code could decode then does.
Matrix LrcParity() {
  Matrix parity(kLrcGroups + 2, Row(kLrcGroups * kLrcGroupUnits));
  for (int j = 0; j < kLrcGroups * kLrcGroupUnits; ++j) {
    const int group = j / kLrcGroupUnits;
    const uint8_t a = (j % kLrcGroupUnits + 1) << (4 * group);
    parity[group][j] = 1;
    parity[kLrcGroups][j] = a;
    parity[kLrcGroups + 1][j] = GfMultiply(a, a);
  }
  return parity;
}

struct Family {
  std::string_view name;
  std::string_view form;
  Matrix (*parity_rows)(int k, int m);
  bool (*has_shape)(uint32_t k, uint32_t m) = [](uint32_t /*k*/, uint32_t /*m*/) { return true; };
  std::string_view shapes;  // What `has_shape` admits.
};

constexpr std::array kFamilies = {
    Family{"rs", "rs-K-M", CauchyParity},
    Family{"rs-legacy", "rs-legacy-K-M", PolynomialParity},
    Family{"jerasure", "jerasure-K-M", JerasureParity},
    Family{"xor", "xor-K-1", XorParity, [](uint32_t /*k*/, uint32_t m) { return m == 1; },
           "one parity"},
    Family{"qcrs", "qcrs-K-3", PowerParity,
           [](uint32_t k, uint32_t m) { return m == 3 && k <= 64; },
           "three parities for up to 64 blocks"},
    Family{"raid6", "raid6-K-2", PowerParity, [](uint32_t /*k*/, uint32_t m) { return m == 2; },
           "two parities"},
    Family{"isa", "isa-K-M", PowerParity,
           [](uint32_t k, uint32_t m) { return m <= 4 && k <= (m == 4 ? 21 : 32); },
           "up to three parities for 32 blocks, or four for 21"},
};

Error BadName(std::string_view name, std::string_view fault) {
  std::string forms;
  for (const Family& family : kFamilies) forms += fmt::format("{}, ", family.form);
  return MakeError(
      ErrorCode::kInvalidArgument,
      "the code \"{:.64}\" {}; use {}{} or an HDFS policy such as RS-6-3-1024k, with K "
      "and M at least 1 and K + M at most {}",
      name, fault, forms, kLrcName, kMaxUnits);
}

// Removes "-NUMBER" from the front of `text`.
std::optional<uint32_t> TakeNumber(std::string_view& text) {
  if (!text.starts_with('-')) return std::nullopt;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

Matrix Generator(Matrix parity) {
  const size_t k = parity.front().size();
  Matrix generator(k, Row(k));
  for (size_t i = 0; i < k; ++i) generator[i][i] = 1;
  for (Row& row : parity) generator.push_back(std::move(row));
  return generator;
}

}  // namespace

Code::Code(std::string name, Matrix parity, int local_groups,
           std::optional<uint64_t> policy_cell_bytes)
    : name_(std::move(name)),
      generator_(std::make_shared<const Matrix>(Generator(std::move(parity)))),
      local_groups_(local_groups),
      policy_cell_bytes_(policy_cell_bytes) {}

// Of the local parities, only one is sure to bear on a loss.
int Code::tolerated_losses() const { return parity_units() - std::max(local_groups_ - 1, 0); }

int Code::most_spares() const { return units() - 1 - data_units() / std::max(local_groups_, 1); }

std::optional<int> Code::LocalGroupOf(int index) const {
  const int k = data_units();
  if (local_groups_ == 0 || index < 0 || index >= k + local_groups_) return std::nullopt;
  return index < k ? index / (k / local_groups_) : index - k;
}

Result<Code> Code::Parse(std::string_view name) {
  const std::string lower = LowerCase(name);
  if (lower == kLrcName) return Code(lower, LrcParity(), kLrcGroups, std::nullopt);
  for (const Family& family : kFamilies) {
    if (!lower.starts_with(family.name)) continue;
    std::string_view rest = std::string_view(lower).substr(family.name.size());
    const std::optional<uint32_t> k = TakeNumber(rest);
    const std::optional<uint32_t> m = TakeNumber(rest);
    if (!k || !m) continue;

    std::optional<uint64_t> cell_bytes;
    if (!rest.empty()) {
      const uint32_t cell_kib = TakeNumber(rest).value_or(0);
      if (cell_kib == 0 || rest != "k") return BadName(name, "does not end in a cell size");
      cell_bytes = cell_kib * kKiB;
    }
    if (*k == 0 || *m == 0 || uint64_t{*k} + *m > kMaxUnits) {
      return BadName(name, "has too few or too many blocks");
    }
    if (!family.has_shape(*k, *m)) {
      return BadName(name, fmt::format("has another shape than {} can make, which is {}",
                                       family.name, family.shapes));
    }
    return Code(fmt::format("{}-{}-{}", family.name, *k, *m), family.parity_rows(*k, *m),
                /*local_groups=*/0, cell_bytes);
  }
  return BadName(name, "is unknown");
}

}  // namespace stripeline
