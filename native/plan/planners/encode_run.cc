#include "plan/planners/encode_run.h"

#include <algorithm>

#include "base/contains.h"

namespace stripeline {
namespace {

using Piece = EncodeLayout::Piece;

class RunBuilder {
 public:
  RunBuilder(const EncodeTask& task, const EncodeLayout& layout, const Topology& topology,
             Rows rows, const std::string& encoder, uint32_t& next_stream)
      : task_(task),
        code_(task.group.stripe.code()),
        layout_(layout),
        topology_(topology),
        rows_(rows),
        next_stream_(next_stream),
        encoding_{encoder} {}

  void AddTo(Plan& plan) {
    std::vector<const Target*> encoded;
    std::vector<const Target*> copied;
    for (const Target& target : task_.targets) {
      if (RowsOf(target.index).empty()) continue;
      (NearestReplica(target) == encoding_.node ? encoded : copied).push_back(&target);
    }
    for (int index = 0; index < code_.data_units(); ++index) {
      const auto uses = [&](const Target* target) { return code_.row(target->index)[index] != 0; };
      if (std::ranges::any_of(encoded, uses)) ReadAtEncoder(index);
    }
    for (const Target* target : copied) Copy(*target);
    for (const Target* target : encoded) Deliver(encoding_, RowFor(target->index), *target);
    if (!encoded.empty()) senders_.push_back(std::move(encoding_));
    for (Step& step : senders_) {
      for (Output& output : step.outputs) output.row.resize(step.inputs.size());
    }
    std::ranges::move(senders_, std::back_inserter(plan.steps));
    std::ranges::move(receivers_, std::back_inserter(plan.steps));
  }

 private:
  Ranges RowsOf(int index) const {
    const uint64_t end = std::min(rows_.end, task_.group.stripe.BlockBytes(index));
    return Span(rows_.begin, end - std::min(end, rows_.begin));
  }

  static Ranges Positions(const Ranges& rows) { return Span(0, TotalBytes(rows)); }

  Ranges PositionsOf(const Piece& piece) const {
    return Span(piece.rows.begin - rows_.begin, piece.rows.end - piece.rows.begin);
  }

  Input Read(const Piece& piece) const {
    return {PositionsOf(piece), BlockRead{task_.sources[piece.source].block, piece.in_source}};
  }

  // The digest comes before any stream, or the parity of bytes spoilt on their way would match it.
  void ReadWithDigest(Step& step, const Piece& piece, int index) const {
    step.inputs.push_back(Read(piece));
    Row row(step.inputs.size());
    row.back() = 1;
    const Sink digest{.label = kReadLabel + index,
                      .ranges = Span(piece.rows.begin, piece.rows.end - piece.rows.begin)};
    step.outputs.push_back({std::move(row), PositionsOf(piece), digest});
  }

  bool Holds(const std::string& node, const Piece& piece) const {
    return Contains(task_.sources[piece.source].nodes, node);
  }

  int Distance(const std::string& from, const std::string& to) const {
    if (from == to) return 0;
    return topology_.HostOf(from).rack == topology_.HostOf(to).rack ? 1 : 2;
  }

  // The encoder, unless a second read of a data block's bytes keeps them off a link.
  const std::string& NearestReplica(const Target& target) const {
    const std::string* nearest = &encoding_.node;
    if (task_.streamed || target.index >= code_.data_units()) return *nearest;
    const std::vector<Piece> pieces = layout_.PiecesOf(target.index, rows_);
    for (const std::string& node : task_.sources[pieces.front().source].nodes) {
      if (Distance(node, target.node) < Distance(*nearest, target.node) &&
          std::ranges::all_of(pieces, [&](const Piece& piece) { return Holds(node, piece); })) {
        nearest = &node;
      }
    }
    return *nearest;
  }

  // Where the encoder reads the same bytes, the copy must match those.
  void Copy(const Target& target) {
    Step& step = senders_.emplace_back(Step{NearestReplica(target)});
    for (const Piece& piece : layout_.PiecesOf(target.index, rows_)) {
      if (Contains(indices_read_, target.index)) {
        step.inputs.push_back(Read(piece));
      } else {
        ReadWithDigest(step, piece, target.index);
      }
    }
    Deliver(step, Row(step.inputs.size(), 1), target);
  }

  // A stripe at either end may reach into a source that the encoder lacks.
  void ReadAtEncoder(int index) {
    for (const Piece& piece : layout_.PiecesOf(index, rows_)) {
      indices_read_.push_back(index);
      if (Holds(encoding_.node, piece)) {
        ReadWithDigest(encoding_, piece, index);
        continue;
      }
      Step& holder = senders_.emplace_back(Step{*std::ranges::min_element(
          task_.sources[piece.source].nodes, {},
          [this](const std::string& node) { return Distance(node, encoding_.node); })});
      ReadWithDigest(holder, piece, index);
      const Stream stream{next_stream_++};
      holder.outputs.push_back({{1}, PositionsOf(piece), stream});
      encoding_.inputs.push_back({PositionsOf(piece), stream});
    }
  }

  Row RowFor(int index) const {
    Row row;
    for (const int read : indices_read_) row.push_back(code_.row(index)[read]);
    return row;
  }

  void Deliver(Step& step, Row row, const Target& target) {
    const Ranges rows = RowsOf(target.index);
    const Ranges at = Positions(rows);
    const Sink sink = task_.streamed
                          ? Sink{.kind = Sink::Kind::kOrderedStream, .label = kStreamedLabel}
                          : Sink{Sink::Kind::kBlockPart, static_cast<uint32_t>(target.index), rows,
                                 task_.group.Block(target.index), target.placement};
    if (task_.streamed || step.node == target.node) {
      step.outputs.push_back({std::move(row), at, sink});
      return;
    }
    const Stream stream{next_stream_++};
    step.outputs.push_back({std::move(row), at, stream});
    receivers_.push_back({target.node, {{at, stream}}, {{{1}, at, sink}}});
  }

  const EncodeTask& task_;
  const Code& code_;
  const EncodeLayout& layout_;
  const Topology& topology_;
  const Rows rows_;
  uint32_t& next_stream_;
  Step encoding_;
  Indices indices_read_;  // The data block that each input of `encoding_` belongs to.
  std::vector<Step> senders_;
  std::vector<Step> receivers_;
};

}  // namespace

void AddEncodeRun(const EncodeTask& task, const EncodeLayout& layout, const Topology& topology,
                  Rows rows, const std::string& encoder, uint32_t& next_stream, Plan& plan) {
  RunBuilder(task, layout, topology, rows, encoder, next_stream).AddTo(plan);
}

}  // namespace stripeline
