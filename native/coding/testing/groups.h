// Block groups for tests, striped and encoded the slow and obvious way.
#pragma once

#include <algorithm>
#include <vector>

#include "base/testing/support.h"
#include "coding/stripe.h"

namespace stripeline {

using Blocks = std::vector<std::vector<uint8_t>>;  // By index.

inline Stripe MakeStripe(std::string_view code, uint64_t cell_bytes, uint64_t data_bytes) {
  return *Stripe::Make(*Code::Parse(code), cell_bytes, data_bytes);
}

// Deals `data` over the data blocks and adds the parity. It does not ask `stripe` for lengths.
inline Blocks EncodeGroup(const Stripe& stripe, const std::vector<uint8_t>& data) {
  const Code& code = stripe.code();
  const int k = code.data_units();
  Blocks blocks(code.units());
  for (size_t start = 0; start < data.size(); start += stripe.cell_bytes()) {
    std::vector<uint8_t>& block = blocks[start / stripe.cell_bytes() % k];
    const size_t end = std::min(data.size(), start + stripe.cell_bytes());
    block.insert(block.end(), data.data() + start, data.data() + end);
  }
  for (int parity = k; parity < code.units(); ++parity) {
    for (int j = 0; j < k; ++j) {
      const uint8_t coefficient = code.row(parity)[j];
      if (coefficient == 0) continue;
      blocks[parity].resize(std::max(blocks[parity].size(), blocks[j].size()));
      const uint8_t* in = blocks[j].data();
      uint8_t* out = blocks[parity].data();
      for (size_t i = 0, n = blocks[j].size(); i < n; ++i) out[i] ^= GfMultiply(coefficient, in[i]);
    }
  }
  return blocks;
}

inline Blocks RandomGroup(const Stripe& stripe, uint64_t seed) {
  return EncodeGroup(stripe, RandomBytes(stripe.data_bytes(), seed));
}

// The stored blocks that are not in `lost`.
inline Indices SurvivorsOf(const Stripe& stripe, const Indices& lost) {
  Indices survivors;
  for (int index = 0; index < stripe.code().units(); ++index) {
    if (stripe.Stores(index) && std::count(lost.begin(), lost.end(), index) == 0) {
      survivors.push_back(index);
    }
  }
  return survivors;
}

}  // namespace stripeline
