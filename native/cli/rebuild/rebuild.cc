#include "cli/rebuild/rebuild.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/random.h"
#include "cli/rebuild/input_block.h"
#include "cli/rebuild/output_file.h"
#include "coding/cross_check.h"
#include "coding/multiplier.h"
#include "store/block_files.h"

namespace stripeline::cli {
namespace {

constexpr uint64_t kMaxPieceBytes = kMiB;
constexpr uint64_t kMaxBufferBytes = 64 * kMiB;

using Bytes = std::vector<uint8_t>;
using Pieces = std::map<int, Bytes>;  // The same range of several blocks, by index.

struct OutputBlock {
  std::unique_ptr<OutputFile> data;
  std::unique_ptr<OutputFile> companion;
  std::unique_ptr<StagedBlock> writer;  // For HDFS. The others' bytes go straight to `plain`.
  Fd plain;
};

Status AsOutputFailure(const Status& status) {
  if (status.ok()) return status;
  return MakeError(status.error().code,
                   "cannot write the output: {}; --out must be a writable folder with enough room",
                   status.error().message);
}

class Rebuilder {
 public:
  explicit Rebuilder(const RebuildRequest& request) : request_(request), stripe_(request.stripe) {}

  Result<RebuildReport> Run() && {
    SL_TRY(OpenInputs());
    SL_TRY(AssignRoles());
    SL_TRY(NameCompanions());
    SL_TRY(CheckDestinations());
    SL_TRY(AsOutputFailure(CreateOutputs()));
    SL_TRY(Decode());
    SL_TRY(AsOutputFailure(InstallOutputs()));
    return std::move(report_);
  }

 private:
  Status OpenInputs() {
    for (const auto& [index, path] : request_.input_paths) {
      SL_ASSIGN(InputBlock input,
                InputBlock::Open(request_.format, index, path, stripe_.BlockBytes(index)));
      for (const auto& [other, earlier] : inputs_) {
        if (!input.chunk() || !earlier.chunk() || input.chunk()->id != earlier.chunk()->id)
          continue;
        return MakeError(ErrorCode::kInvalidArgument,
                         "inputs {} and {} are the same chunk; check their indices", other, index);
      }
      inputs_.emplace(index, std::move(input));
    }
    return {};
  }

  Status AssignRoles() {
    Indices stored;
    Indices given;
    for (int index = 0; index < stripe_.code().units(); ++index) {
      if (!stripe_.Stores(index)) continue;
      stored.push_back(index);
      if (inputs_.contains(index)) {
        given.push_back(index);
      } else {
        report_.rebuilt.push_back(
            {index, std::filesystem::path(request_.out_folder) / std::to_string(index),
             stripe_.BlockBytes(index)});
      }
    }
    Result<Indices> sources = stripe_.ChooseSources(given, stored);
    if (!sources.ok() && std::ssize(given) >= stripe_.stored_data_units()) {
      return MakeError(ErrorCode::kUnrecoverable,
                       "too many blocks of one local group are missing from this {} group; add "
                       "some of them, or a global parity, as INDEX=FILE",
                       stripe_.code().name());
    }
    if (!sources.ok()) {
      return MakeError(ErrorCode::kUnrecoverable,
                       "too few inputs: {} given, but this {} group needs {} of its {} blocks; add "
                       "more as INDEX=FILE",
                       given.size(), stripe_.code().name(), stripe_.stored_data_units(),
                       stored.size());
    }
    report_.sources = *std::move(sources);
    for (const int index : given) {
      if (!std::binary_search(report_.sources.begin(), report_.sources.end(), index)) {
        report_.spares.push_back(index);
      }
      if (!inputs_.at(index).has_checksums()) report_.without_checksums.push_back(index);
    }
    return {};
  }

  Status NameCompanions() {
    if (request_.format == BlockFormat::kHdfs) {
      for (RebuiltBlock& block : report_.rebuilt) block.companion_path = block.path + ".meta";
    }
    const auto model = std::ranges::find_if(
        inputs_, [](const auto& input) { return input.second.chunk().has_value(); });
    for (const auto& [index, name] : request_.chunk_names) {
      const auto block = std::ranges::find(report_.rebuilt, index, &RebuiltBlock::index);
      if (block == report_.rebuilt.end() || model == inputs_.end()) {
        return MakeError(
            ErrorCode::kInvalidArgument,
            "--chunk {} needs that chunk to be missing, and a chunk file among the inputs", index);
      }
      const QfsChunkHeader& like = model->second.chunk().value();
      headers_[index] = {like.file_system, like.file, name.id, name.version, block->bytes};
      block->companion_path =
          std::filesystem::path(request_.out_folder) / headers_[index].FileName();
    }
    return {};
  }

  Status CheckDestinations() const {
    for (const RebuiltBlock& block : report_.rebuilt) {
      for (const std::string& path : {block.path, block.companion_path}) {
        if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
          return MakeError(ErrorCode::kAlreadyExists, "{} is a folder; choose another --out", path);
        }
        for (const auto& [index, input] : inputs_) {
          if (!input.Occupies(path)) continue;
          return MakeError(ErrorCode::kAlreadyExists,
                           "writing {} would overwrite input {}; choose another --out", path,
                           index);
        }
      }
    }
    return {};
  }

  ChecksumLayout OutputLayout() const {
    std::optional<ChecksumLayout> first;
    for (const auto& [index, input] : inputs_) {
      if (!first) first = input.layout();
    }
    const ChecksumLayout found = first.value_or(ChecksumLayout{});
    return {request_.checksum_type.value_or(found.type),
            request_.chunk_bytes.value_or(found.chunk_bytes)};
  }

  Status CreateOutputs() {
    SL_TRY(MakeDirectories(request_.out_folder));
    for (const RebuiltBlock& block : report_.rebuilt) {
      OutputBlock& output = outputs_[block.index];
      SL_ASSIGN(output.data, OutputFile::Create(block.path));
      SL_ASSIGN(output.plain, output.data->Share());
      if (block.companion_path.empty()) continue;
      SL_ASSIGN(output.companion, OutputFile::Create(block.companion_path));
      if (request_.format != BlockFormat::kHdfs) continue;
      BlockFiles files{std::move(output.plain)};
      SL_ASSIGN(files.meta, output.companion->Share());
      output.writer = WriteBlockFiles(std::move(files), block.bytes, /*lease=*/nullptr);
      SL_TRY(output.writer->Begin(OutputLayout()));
    }
    return {};
  }

  // Computes the missing blocks and the spares from the sources, a piece at a time.
  Status Decode() {
    Indices wanted = report_.spares;
    for (const RebuiltBlock& block : report_.rebuilt) wanted.push_back(block.index);
    SL_ASSIGN(const Matrix decoder, stripe_.Decoder(report_.sources, wanted));
    const Multiplier multiplier(decoder);

    const uint64_t piece_bytes =
        std::min(kMaxPieceBytes, kMaxBufferBytes / (inputs_.size() + wanted.size()));
    const uint64_t end = stripe_.BlockBytes(0);
    Pieces read;
    Pieces computed;
    for (uint64_t offset = 0; offset < end; offset += piece_bytes) {
      const size_t bytes = std::min(piece_bytes, end - offset);
      for (auto& [index, input] : inputs_) {
        read[index].resize(bytes);
        SL_TRY(input.Read(offset, read[index]));
      }
      multiplier.Apply(Addresses(read, report_.sources, bytes), Addresses(computed, wanted, bytes),
                       bytes);
      SL_TRY(Deliver(offset, read, computed));
    }
    return {};
  }

  static std::vector<uint8_t*> Addresses(Pieces& pieces, const Indices& indices, size_t bytes) {
    std::vector<uint8_t*> addresses;
    for (const int index : indices) {
      pieces[index].resize(bytes);
      addresses.push_back(pieces[index].data());
    }
    return addresses;
  }

  Status Deliver(uint64_t offset, const Pieces& read, const Pieces& computed) {
    for (const int index : report_.spares) {
      const Bytes& piece = read.at(index);
      if (piece == computed.at(index)) continue;
      const auto differs = std::mismatch(piece.begin(), piece.end(), computed.at(index).begin());
      return Disagreement(read, fmt::format("spare input {} disagrees with the others at byte {}",
                                            index, offset + (differs.first - piece.begin())));
    }
    for (auto& [index, output] : outputs_) {
      const ByteView piece = computed.at(index);
      const uint64_t block_bytes = stripe_.BlockBytes(index);
      const size_t bytes = std::min(piece.size(), block_bytes - std::min(block_bytes, offset));
      // The padding of a short block is a check that needs no spare.
      if (std::any_of(piece.begin() + bytes, piece.end(), [](uint8_t x) { return x != 0; })) {
        return Disagreement(
            read, fmt::format("the inputs disagree: they give block {} bytes past its end", index));
      }
      SL_TRY(AsOutputFailure(output.writer ? output.writer->Append(piece.first(bytes))
                                           : WriteAt(output.plain, offset, piece.first(bytes))));
    }
    return {};
  }

  // Names the wrong inputs, where the pieces show them.
  Error Disagreement(const Pieces& read, std::string_view finding) const {
    const uint64_t seed = FreshRandom();
    Digests digests;
    for (const auto& [index, piece] : read) {
      Fingerprinter fingerprinter(seed);
      fingerprinter.Absorb(0, piece);
      digests[index] = fingerprinter.Finish();
    }
    const Verdict verdict = JudgeSurvivors(stripe_, digests);
    const std::string suspects = fmt::format("{}", fmt::join(verdict.wrong, " and "));
    const std::string remedy =
        verdict.wrong.empty()
            ? "check --code, --cell and the indices, or give more inputs to find the wrong one"
            : fmt::format("the evidence points at input {0}, so try again without {0}", suspects);
    return MakeError(ErrorCode::kCorrupt, "{}, and nothing was written; {}", finding, remedy);
  }

  Status InstallOutputs() {
    for (auto& [index, output] : outputs_)
      SL_TRY(output.writer ? output.writer->Sync() : SyncFile(output.plain));
    for (const auto& [index, header] : headers_) {
      SL_ASSIGN(const Fd chunk, outputs_.at(index).companion->Share());
      SL_TRY(WriteQfsChunk(chunk, header, outputs_.at(index).plain));
    }
    for (auto& [index, output] : outputs_) {
      if (output.companion) SL_TRY(output.companion->Install());
      SL_TRY(output.data->Install());
    }
    SL_TRY(SyncDirectory(request_.out_folder));
    for (auto& [index, output] : outputs_) {
      if (output.companion) output.companion->Keep();
      output.data->Keep();
    }
    return {};
  }

  const RebuildRequest& request_;
  const Stripe& stripe_;
  std::map<int, InputBlock> inputs_;
  std::map<int, OutputBlock> outputs_;
  std::map<int, QfsChunkHeader> headers_;
  RebuildReport report_;
};

}  // namespace

Result<RebuildReport> Rebuild(const RebuildRequest& request) { return Rebuilder(request).Run(); }

}  // namespace stripeline::cli
