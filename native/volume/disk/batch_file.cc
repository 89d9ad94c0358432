#include "volume/disk/batch_file.h"

#include "base/crc.h"

namespace stripeline::volume {
namespace {

constexpr uint8_t kBatchVersion = 1;
constexpr size_t kBatchSyncedAt = 1;
constexpr size_t kBatchLengthAt = 4;
constexpr size_t kBatchCrcAt = 8;
constexpr size_t kBatchHeaderBytes = 12;

Result<std::string> ReadChecked(File& file, uint64_t offset, uint64_t bytes, uint32_t crc) {
  const Error unsound = MakeError(ErrorCode::kCorrupt, "the staged batch is not whole");
  if (bytes > kMaxBatchBytes) return unsound;
  std::string content(bytes, '\0');
  SL_TRY(file.Read(offset, {reinterpret_cast<uint8_t*>(content.data()), bytes}));
  if (Crc32c(AsBytes(content)) != crc) return unsound;
  return content;
}

}  // namespace

Status SaveBatch(File& file, const StagedBatch& staged) {
  const ByteView pages = AsBytes(staged.pages.bytes.packed());
  wire::volume::Staged head;
  *head.mutable_batch() = staged.batch;
  PutExtents(staged.pages.bytes.extents(), *head.mutable_extents());
  head.mutable_old_checksums()->Add(staged.old_checksums.begin(), staged.old_checksums.end());
  head.mutable_checksums()->Add(staged.pages.checksums.begin(), staged.pages.checksums.end());
  head.set_pages_crc32c(Crc32c(pages));
  std::vector<uint8_t> start(kBatchHeaderBytes + head.ByteSizeLong());
  head.SerializeWithCachedSizesToArray(start.data() + kBatchHeaderBytes);
  start[0] = kBatchVersion;
  StoreBigEndian<uint32_t>(&start[kBatchLengthAt], start.size() - kBatchHeaderBytes);
  StoreBigEndian(&start[kBatchCrcAt], Crc32c(ByteView(start).subspan(kBatchHeaderBytes)));
  SL_TRY(file.Write(0, start));
  SL_TRY(file.Write(start.size(), pages));
  SL_TRY(file.Sync());
  return file.Write(kBatchSyncedAt, std::array<uint8_t, 1>{1});
}

Result<StagedBatch> LoadBatch(File& file) {
  std::array<uint8_t, kBatchHeaderBytes> header{};
  SL_TRY(file.Read(0, header));
  const auto length = LoadBigEndian<uint32_t>(&header[kBatchLengthAt]);
  SL_ASSIGN(const std::string encoded, ReadChecked(file, kBatchHeaderBytes, length,
                                                   LoadBigEndian<uint32_t>(&header[kBatchCrcAt])));
  if (header[0] > kBatchVersion) return FromLaterRelease("a staged batch", header[0]);
  wire::volume::Staged head;
  if (!head.ParseFromString(encoded) || !head.has_batch()) {
    return MakeError(ErrorCode::kCorrupt, "no batch is staged");
  }
  SL_ASSIGN(Extents extents, TakeExtents(head.extents(), UINT64_MAX));
  Result<std::string> pages = ReadChecked(file, kBatchHeaderBytes + length,
                                          update::TotalBytes(extents), head.pages_crc32c());
  if (!pages.ok() && header[kBatchSyncedAt] == 1)
    return StagedBatch{.batch = head.batch(), .lost = true};
  if (!pages.ok()) return pages.error();
  return StagedBatch{head.batch(),
                     {Patch(std::move(extents), *std::move(pages)),
                      {head.checksums().begin(), head.checksums().end()}},
                     {head.old_checksums().begin(), head.old_checksums().end()}};
}

}  // namespace stripeline::volume
