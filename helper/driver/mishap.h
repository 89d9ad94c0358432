#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"

namespace stripeline {

// What went wrong in an attempt, and where.
struct Mishap {
  // Whether the fault lies with that replica, or with its node as a whole.
  bool Blames(const std::string& holder, int64_t block_id) const {
    return node == holder && block.value_or(block_id) == block_id;
  }

  Error error;
  std::string node;              // Empty if no node is at fault.
  std::optional<int64_t> block;  // The id of the one block at fault there, if it is only that.
  std::string witness;           // If set, this is only another node's word that a stream broke.
};

// `error`, with what went wrong before it, if anything did.
inline Error AfterTrouble(Error error, const std::string& trouble) {
  if (!trouble.empty()) error.message += ", after " + trouble;
  return error;
}

}  // namespace stripeline
