#include "cli/objects/layout.h"

#include <algorithm>
#include <numeric>

#include "base/units.h"
#include "coding/multiplier.h"

namespace stripeline::cli {

Result<Layout> Layout::Make(Code code, uint64_t cell_bytes, uint64_t block_bytes) {
  const uint64_t most = std::min(kMaxBlockBytes, kMaxGroupBytes / code.units() / kMiB * kMiB);
  if (block_bytes < kKiB || block_bytes > most) {
    return MakeError(ErrorCode::kInvalidArgument, "a block of {} must have 1 KiB to {}, not {}",
                     code.name(), FormatBytes(most), FormatBytes(block_bytes));
  }
  if (cell_bytes == 0 || block_bytes % cell_bytes != 0) {
    return MakeError(ErrorCode::kInvalidArgument,
                     "a block must be a multiple of the cell of {}, and {} is not",
                     FormatBytes(cell_bytes), FormatBytes(block_bytes));
  }
  return Layout(std::move(code), cell_bytes, block_bytes);
}

Result<Layout> Layout::Of(const wire::Manifest& manifest) {
  SL_ASSIGN(Code code, Code::Parse(manifest.code()));
  SL_ASSIGN(Layout layout, Make(std::move(code), manifest.cell_bytes(), manifest.block_bytes()));
  const auto checksums = static_cast<uint64_t>(manifest.block_crc32cs_size());
  if (checksums != layout.GroupsFor(manifest.bytes()) * layout.code().units()) {
    return MakeError(ErrorCode::kCorrupt, "the manifest has {} checksums for {} bytes", checksums,
                     manifest.bytes());
  }
  return layout;
}

uint64_t Layout::GroupsFor(uint64_t object_bytes) const {
  return object_bytes == 0 ? 0 : (object_bytes - 1) / group_data_bytes() + 1;
}

ObjectGroup::ObjectGroup(const wire::Manifest& manifest, const Layout& layout, uint64_t number)
    : manifest_(manifest),
      number_(number),
      stripe_(*Stripe::Make(layout.code(), layout.cell_bytes(),
                            std::min(layout.group_data_bytes(),
                                     manifest.bytes() - number * layout.group_data_bytes()))) {}

Indices ObjectGroup::Stored() const {
  Indices stored;
  for (int index = 0; index < stripe_.code().units(); ++index) {
    if (stripe_.Stores(index)) stored.push_back(index);
  }
  return stored;
}

Indices ObjectGroup::StoredData() const {
  Indices data(stripe_.stored_data_units());
  std::iota(data.begin(), data.end(), 0);
  return data;
}

int ObjectGroup::BlockId(int index) const {
  return static_cast<int>(number_) * stripe_.code().units() + index;
}

wire::ObjectBlock ObjectGroup::Block(int index) const {
  wire::ObjectBlock block;
  block.set_object(manifest_.id());
  block.set_id(BlockId(index));
  block.set_bytes(stripe_.BlockBytes(index));
  return block;
}

wire::Group ObjectGroup::Encode() const {
  const BlockRef first = Decode(Block(0));
  wire::Group group;
  group.set_store(first.store);
  group.set_pool(first.pool);
  group.set_id(first.id);
  group.set_generation(first.generation);
  group.set_code(stripe_.code().name());
  group.set_cell_bytes(stripe_.cell_bytes());
  group.set_data_bytes(stripe_.data_bytes());
  return group;
}

GroupBuffer::GroupBuffer(const Layout& layout)
    : layout_(layout), bytes_(layout.block_bytes() * layout.code().units()) {}

MutableByteView GroupBuffer::CellAt(uint64_t offset) const {
  const uint64_t cell = offset / layout_.cell_bytes();
  const uint64_t k = layout_.code().data_units();
  const uint64_t start = cell % k * layout_.block_bytes() + cell / k * layout_.cell_bytes();
  return bytes_.View(start, layout_.cell_bytes()).subspan(offset % layout_.cell_bytes());
}

MutableByteView GroupBuffer::Block(const Stripe& stripe, int index) const {
  return bytes_.View(index * layout_.block_bytes(), stripe.BlockBytes(index));
}

Status GroupBuffer::Compute(const Stripe& stripe, const Indices& sources,
                            const Indices& wanted) const {
  if (wanted.empty()) return {};
  SL_ASSIGN(const Matrix rows, stripe.Decoder(sources, wanted));
  const uint64_t padded_bytes = stripe.BlockBytes(0);
  std::vector<const uint8_t*> inputs;
  for (const int index : sources) {
    const MutableByteView block = Block(stripe, index);
    std::fill(block.data() + block.size(), block.data() + padded_bytes, 0);
    inputs.push_back(block.data());
  }
  std::vector<uint8_t*> outputs;
  outputs.reserve(wanted.size());
  for (const int index : wanted) outputs.push_back(Block(stripe, index).data());
  Multiplier(rows).Apply(inputs, outputs, padded_bytes);
  return {};
}

}  // namespace stripeline::cli
