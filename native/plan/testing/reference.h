// Runs a plan one byte at a time, in memory: the oracle for planners and for the engine.
// It shares nothing with them but GfMultiply.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace stripeline::reference {

using Bytes = std::vector<uint8_t>;
// The whole of a block that a node holds.
using BlockSource = std::function<Bytes(const std::string& node, const BlockRef& block)>;

struct Outcome {
  // By kind, then label. A new block in full; an ordered stream's bytes; for a fingerprint, the
  // output laid at its ranges. Sinks of one kind and label add up.
  std::map<Sink::Kind, std::map<uint32_t, Bytes>> sinks;
  // By label, the bytes whose digest, from offset 0, the label must report.
  std::map<uint32_t, Bytes> digested;
  // Bytes between different nodes, by sender and receiver. An ordered stream goes to "".
  std::map<std::pair<std::string, std::string>, uint64_t> sent;
};

template <typename Visit>
void ForEachOffset(const Ranges& ranges, Visit visit) {
  for (const Extent& extent : ranges) {
    for (uint64_t run = 0; run < extent.count; ++run) {
      const uint64_t start = extent.offset + run * extent.stride;
      for (uint64_t i = 0; i < extent.bytes; ++i) visit(start + i);
    }
  }
}

// The bytes at `ranges`, packed. Past its end, `line` is zero.
inline Bytes Gather(const Bytes& line, const Ranges& ranges) {
  Bytes packed;
  ForEachOffset(ranges, [&](uint64_t at) { packed.push_back(at < line.size() ? line[at] : 0); });
  return packed;
}

// `packed` laid at `ranges`, with zeros between.
inline Bytes Scatter(const Bytes& packed, const Ranges& ranges) {
  Bytes line;
  size_t next = 0;
  ForEachOffset(ranges, [&](uint64_t at) {
    line.resize(at);
    line.push_back(packed.at(next++));
  });
  return line;
}

// sum += coefficient * term, growing `sum` to fit.
inline void AddTo(Bytes& sum, const Bytes& term, uint8_t coefficient = 1) {
  if (sum.size() < term.size()) sum.resize(term.size());
  if (coefficient == 0) return;
  uint8_t* out = sum.data();
  for (const uint8_t byte : term) *out++ ^= GfMultiply(coefficient, byte);
}

inline void Deliver(const std::string& node, const Sink& sink, const Bytes& packed,
                    const BlockSource& blocks, Outcome& outcome) {
  Bytes& result = outcome.sinks[sink.kind][sink.label];
  if (sink.kind == Sink::Kind::kOrderedStream) {
    result = packed;
    if (!packed.empty()) outcome.sent[{node, ""}] += packed.size();
    return;
  }
  Bytes laid = Scatter(packed, sink.ranges);
  AddTo(outcome.digested[sink.label], laid);
  if (sink.kind == Sink::Kind::kAddToBase) AddTo(laid, blocks(node, sink.base));
  if (sink.kind != Sink::Kind::kFingerprint) laid.resize(sink.block.bytes);
  AddTo(result, laid);
}

// `plan` must be valid, and its positions and offsets small enough to lay out in memory.
// The stream with the id `spoilt` has a bit flipped on its way.
inline Outcome Run(const Plan& plan, const BlockSource& blocks,
                   std::optional<uint32_t> spoilt = {}) {
  Outcome outcome;
  std::map<uint32_t, std::pair<std::string, Bytes>> streams;  // The sender and the bytes.
  for (const Step& step : plan.steps) {
    std::vector<Bytes> lines;
    for (const Input& input : step.inputs) {
      if (const auto* read = std::get_if<BlockRead>(&input.from)) {
        lines.push_back(Scatter(Gather(blocks(step.node, read->block), read->ranges), input.at));
        continue;
      }
      const auto& [sender, packed] = streams.at(std::get<Stream>(input.from).id);
      if (sender != step.node && !packed.empty()) {
        outcome.sent[{sender, step.node}] += packed.size();
      }
      lines.push_back(Scatter(packed, input.at));
    }
    for (const Output& output : step.outputs) {
      Bytes sum;
      for (size_t i = 0; i < lines.size(); ++i) AddTo(sum, lines[i], output.row.at(i));
      if (const auto* sink = std::get_if<Sink>(&output.to)) {
        Deliver(step.node, *sink, Gather(sum, output.at), blocks, outcome);
      } else {
        const uint32_t id = std::get<Stream>(output.to).id;
        streams[id] = {step.node, Gather(sum, output.at)};
        if (id == spoilt) streams[id].second.at(0) ^= 1;
      }
    }
  }
  return outcome;
}

// A fingerprint of bytes that came by a stream would vouch for whatever that hop spoilt.
inline bool FingerprintsOnlyItsOwnReads(const Step& step) {
  for (const Output& output : step.outputs) {
    const auto* sink = std::get_if<Sink>(&output.to);
    if (sink == nullptr || sink->kind != Sink::Kind::kFingerprint) continue;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (output.row.at(i) != 0 && std::holds_alternative<Stream>(step.inputs[i].from))
        return false;
    }
  }
  return true;
}

}  // namespace stripeline::reference
