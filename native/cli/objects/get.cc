#include "cli/objects/get.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/crc.h"
#include "cli/common/output.h"
#include "cli/common/parallel.h"

namespace stripeline::cli {
namespace {

// Brings one group's data into the buffer.
class GroupReader {
 public:
  // Copies that fail are taken out of `copies`.
  GroupReader(const ObjectGroup& group, const GroupBuffer& buffer, Catalogue::Copies& copies)
      : group_(group), stripe_(group.stripe()), buffer_(buffer), copies_(copies) {}

  // Returns how many blocks were decoded.
  Result<size_t> Run() {
    Indices data = group_.StoredData();
    Indices sources;
    do {
      Indices candidates = group_.Stored();
      for (const int index : candidates) {
        if (!loaded_.contains(index)) DropBroken(HoldersOf(index));
      }
      std::erase_if(candidates, [this](int index) { return HoldersOf(index).empty(); });
      Result<Indices> chosen = stripe_.ChooseSources(candidates, data);
      if (!chosen.ok()) return TooManyLosses(group_, candidates);
      sources = *std::move(chosen);
    } while (!Load(sources));

    std::erase_if(data, [this](int index) { return loaded_.contains(index); });
    SL_TRY(buffer_.Compute(stripe_, sources, data));
    for (const int index : data) SL_TRY(Verify(index, "decoding"));
    return data.size();
  }

 private:
  Helpers& HoldersOf(int index) { return copies_[group_.BlockId(index)]; }

  // Whether all of `indices` are now in the buffer.
  bool Load(Indices indices) {
    std::erase_if(indices, [this](int index) { return loaded_.contains(index); });
    Helpers holders;
    for (const int index : indices) holders.push_back(HoldersOf(index).back());
    const std::vector<Status> outcomes =
        InParallel(indices.size(), [&](size_t i) { return Fetch(*holders[i], indices[i]); });
    bool complete = true;
    for (size_t i = 0; i < indices.size(); ++i) {
      if (outcomes[i].ok()) {
        loaded_.insert(indices[i]);
        continue;
      }
      Warn(fmt::format("going on without block {} of group {}: {}", indices[i], group_.number(),
                       outcomes[i].error().message));
      HoldersOf(indices[i]).pop_back();
      complete = false;
    }
    return complete;
  }

  Status Fetch(HelperLink& holder, int index) const {
    const MutableByteView block = buffer_.Block(stripe_, index);
    wire::ObjectCall call;
    wire::ObjectCall::Read& read = *call.mutable_read();
    *read.mutable_block() = group_.Block(index);
    for (uint64_t offset = 0; offset < block.size(); offset += kObjectPieceBytes) {
      read.set_offset(offset);
      read.set_bytes(std::min(kObjectPieceBytes, block.size() - offset));
      SL_ASSIGN(const wire::ObjectReply reply, holder.Call(call));
      if (reply.data().size() != read.bytes()) {
        return MakeError(ErrorCode::kProtocol, "{} sent a piece of the wrong size", holder.name());
      }
      std::copy_n(AsBytes(reply.data()).data(), read.bytes(), &block[offset]);
    }
    return Verify(index, holder.name());
  }

  Status Verify(int index, std::string_view origin) const {
    if (Crc32c(buffer_.Block(stripe_, index)) == group_.Checksum(index)) return {};
    return MakeError(ErrorCode::kCorrupt, "{} gave bytes that fail the checksum in the manifest",
                     origin);
  }

  const ObjectGroup& group_;
  const Stripe& stripe_;
  const GroupBuffer& buffer_;
  Catalogue::Copies& copies_;
  std::set<int> loaded_;
};

}  // namespace

Status WriteAll(int output, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(output, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError(ErrorCode::kDisk, "cannot write the output");
    bytes = bytes.subspan(count);
  }
  return {};
}

Error TooManyLosses(const ObjectGroup& group, const Indices& sound) {
  Indices lost = group.Stored();
  std::erase_if(lost, [&](int index) { return std::count(sound.begin(), sound.end(), index) > 0; });
  return MakeError(ErrorCode::kUnrecoverable,
                   "blocks {} of group {} are missing or corrupt, which is more than {} can make "
                   "up for; bring back the dead helpers that `stripeline status` shows",
                   fmt::join(lost, ", "), group.number(), group.stripe().code().name());
}

Result<uint64_t> Get(Catalogue& catalogue, const wire::Manifest& manifest, int output) {
  SL_ASSIGN(const Layout layout, Layout::Of(manifest));
  SL_ASSIGN(Catalogue::Copies copies, catalogue.Locate(manifest));
  const GroupBuffer buffer(layout);
  uint64_t decoded_blocks = 0;
  uint32_t crc32c = 0;
  for (uint64_t number = 0; number < layout.GroupsFor(manifest.bytes()); ++number) {
    const ObjectGroup group(manifest, layout, number);
    SL_ASSIGN(const size_t decoded, GroupReader(group, buffer, copies).Run());
    decoded_blocks += decoded;
    const uint64_t end = group.stripe().data_bytes();
    for (uint64_t offset = 0; offset < end; offset += layout.cell_bytes()) {
      const ByteView cell =
          buffer.CellAt(offset).first(std::min(layout.cell_bytes(), end - offset));
      crc32c = Crc32c(cell, crc32c);
      SL_TRY(WriteAll(output, cell));
    }
  }
  if (crc32c == manifest.crc32c()) return decoded_blocks;
  return MakeError(ErrorCode::kCorrupt,
                   "the object fails its checksum, though its blocks pass; discard the output");
}

}  // namespace stripeline::cli
