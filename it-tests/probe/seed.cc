#include <fcntl.h>

#include <cstring>
#include <random>

#include "coding/multiplier.h"
#include "it-tests/probe/commands.h"
#include "plan/repair.h"
#include "store/block_files.h"

namespace stripeline::probe {
namespace {

constexpr size_t kPieceBytes = 1 * kMiB;

// The helper owns the store, so this writes the documented layout beside it.
Result<std::unique_ptr<StagedBlock>> CreateBlock(const std::string& root, const BlockRef& block) {
  const std::string folder = root + "/" + block.pool;
  const std::string path = fmt::format("{}/{}_{}", folder, block.id, block.generation);
  SL_TRY(MakeDirectories(folder));
  BlockFiles files;
  SL_ASSIGN(files.meta, OpenFile(path + ".meta", O_WRONLY | O_CREAT | O_TRUNC));
  SL_ASSIGN(files.data, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC));
  auto staged = WriteBlockFiles(std::move(files), block.bytes, std::make_unique<FileLease>());
  SL_TRY(staged->Begin({}));
  return staged;
}

void FillRandom(std::vector<uint8_t>& piece, size_t bytes, std::mt19937_64& random) {
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(&piece[at], &word, sizeof(word));
  }
  std::fill(piece.data() + bytes, piece.data() + piece.size(), 0);
}

}  // namespace

Status Seed(const SeedOptions& options) {
  SL_ASSIGN(const Code code, Code::Parse(options.code));
  SL_ASSIGN(const Stripe stripe, Stripe::Make(code, options.cell_bytes, options.group_bytes));
  if (options.plain_dirs.size() != static_cast<size_t>(code.units())) {
    return MakeError(ErrorCode::kInvalidArgument, "{} needs {} folders", code.name(), code.units());
  }
  const Group group{"plain", options.pool, options.id, 1, stripe};
  std::vector<std::unique_ptr<StagedBlock>> blocks(code.units());
  std::vector<std::vector<uint8_t>> pieces(code.units(), std::vector<uint8_t>(kPieceBytes));
  std::vector<const uint8_t*> data;
  std::vector<uint8_t*> parity;
  Matrix parity_rows;
  for (int index = 0; index < code.units(); ++index) {
    if (stripe.Stores(index)) {
      SL_ASSIGN(blocks[index], CreateBlock(options.plain_dirs[index], group.Block(index)));
    }
    if (index < code.data_units()) {
      data.push_back(pieces[index].data());
    } else {
      parity.push_back(pieces[index].data());
      parity_rows.push_back(code.row(index));
    }
  }

  const Multiplier encoder(parity_rows);
  std::mt19937_64 random(options.seed);
  for (uint64_t offset = 0; offset < stripe.BlockBytes(0); offset += kPieceBytes) {
    const auto bytes_of = [&](int index) {
      const uint64_t block_bytes = stripe.BlockBytes(index);
      return std::min<uint64_t>(kPieceBytes, block_bytes - std::min(block_bytes, offset));
    };
    for (int index = 0; index < code.data_units(); ++index) {
      FillRandom(pieces[index], bytes_of(index), random);
    }
    encoder.Apply(data, parity, bytes_of(0));
    for (int index = 0; index < code.units(); ++index) {
      if (bytes_of(index) > 0)
        SL_TRY(blocks[index]->Append({pieces[index].data(), bytes_of(index)}));
    }
  }
  for (const auto& block : blocks) {
    if (block) SL_TRY(block->Sync());
  }
  return {};
}

}  // namespace stripeline::probe
