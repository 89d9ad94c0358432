// Every job is a plan: a graph of steps that compute sums of coefficient times block range.
//
// A step walks a line of positions from 0 upward. Each input lays its bytes, in order, on the
// positions listed in its `at`, and is zero elsewhere. Each output is its `row` times the inputs,
// taken at the positions in its own `at`. Bytes therefore travel packed, and differing lists
// express padding, interleaving, sparse ranges and changes of offset alike.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/block_ref.h"
#include "base/bytes.h"
#include "coding/matrix.h"
#include "plan/ranges.h"

namespace stripeline {

// Joins the one output and the one input that name it, on one node or on two.
struct Stream {
  uint32_t id = 0;

  bool operator==(const Stream&) const = default;
};

// Ranges of a local block, checked against its stored checksums. Past its end it reads as zeros.
struct BlockRead {
  BlockRef block;
  Ranges ranges;

  bool operator==(const BlockRead&) const = default;
};

struct Sink {
  enum class Kind {
    kStagedBlock,    // A new `block`: the output at `ranges`, zeros elsewhere.
    kAddToBase,      // A new `block`: the local block `base`, plus the output at `ranges`.
    kOrderedStream,  // The output's bytes, in order, to whoever runs the plan.
    kFingerprint,    // Only the digest.
    // Only the digest of the checksums that a store would keep for the output, which is a whole
    // block. An optional step that passes one block straight to this reads its stored checksums.
    kChecksums,
    // One run of a new `block`, starting on a checksum chunk. Other steps on this node write the
    // rest at the same time, under the same label.
    kBlockPart,
  };

  Kind kind = Kind::kFingerprint;
  // Every kind but kOrderedStream reports the digest of the output, laid at `ranges`, under this
  // label. Digests with one label add up. Each kOrderedStream has a label of its own.
  uint32_t label = 0;
  Ranges ranges;
  BlockRef block;
  Placement placement;
  BlockRef base;

  bool stages_block() const {
    return kind == Kind::kStagedBlock || kind == Kind::kAddToBase || kind == Kind::kBlockPart;
  }
  // The store may then link the base's files.
  bool repeats_base() const {
    return kind == Kind::kAddToBase && ranges.empty() && block.bytes == base.bytes;
  }
  bool operator==(const Sink&) const = default;
};

struct Input {
  Ranges at;
  std::variant<BlockRead, Stream> from;

  bool operator==(const Input&) const = default;
};

struct Output {
  Row row;  // One coefficient for each input of the step.
  Ranges at;
  std::variant<Stream, Sink> to;

  bool stages_block() const {
    const Sink* sink = std::get_if<Sink>(&to);
    return sink != nullptr && sink->stages_block();
  }
  bool operator==(const Output&) const = default;
};

struct Step {
  std::string node;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  // The plan succeeds without this step. It may only read blocks and take fingerprints.
  bool optional = false;

  bool operator==(const Step&) const = default;
};

inline constexpr uint32_t kDefaultSliceBytes = 32 * kKiB;
inline constexpr uint32_t kMinSliceBytes = 512;
inline constexpr uint32_t kMaxSliceBytes = 1 * kMiB;
inline constexpr size_t kMaxSteps = 4096;
// Inputs and outputs of all steps on one node. It bounds a plan's buffers and sockets there.
inline constexpr size_t kMaxPortsPerNode = 1024;

struct Plan {
  std::string scheme;  // The planner's name, for logs.
  uint32_t slice_bytes = kDefaultSliceBytes;
  // A stream's sender comes before its receiver, so the graph has no cycle.
  std::vector<Step> steps;

  bool operator==(const Plan&) const = default;
};

// Checks the limits and every rule stated above, that both ends of each port agree on its length,
// that a staged block's ranges lie within it, that parts fill their block exactly, and that no node
// stages one block twice.
Status ValidatePlan(const Plan& plan);

// The nodes that hold steps, sorted, each once.
std::vector<std::string> NodesOf(const Plan& plan);

}  // namespace stripeline
