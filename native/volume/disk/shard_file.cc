#include "volume/disk/shard_file.h"

#include <cstring>

#include "base/crc.h"

namespace stripeline::volume {
namespace {

constexpr uint64_t kChecksumBytes = sizeof(uint32_t);
constexpr uint64_t kTableAt = SealedRecord::kFileBytes;
constexpr uint64_t kLeastBytesToSift = 4 * kPageBytes;
constexpr std::array<uint8_t, kPageBytes> kZeros{};

uint64_t TableBytes(uint64_t bytes) { return bytes / kPageBytes * kChecksumBytes; }

// Calls visit(page, its place among them).
template <typename Visit>
void ForEachPage(const Extents& pages, Visit visit) {
  size_t place = 0;
  for (const Extent run : pages) {
    for (uint64_t offset = run.offset; offset < run.end(); offset += kPageBytes) {
      visit(Extent{offset, kPageBytes}, place++);
    }
  }
}

uint32_t ChecksumOrPoison(ByteView page, bool poisoned) {
  return poisoned ? ~PageChecksum(page) : PageChecksum(page);
}

}  // namespace

uint32_t PageChecksum(ByteView page) {
  if (std::memcmp(page.data(), kZeros.data(), kPageBytes) == 0) return 0;
  return std::max(Crc32c(page), 1U);
}

ShardFile::ShardFile(File& file, uint64_t shard_bytes)
    : file_(file),
      shard_bytes_(shard_bytes),
      pages_at_(kTableAt + (TableBytes(shard_bytes) + kPageBytes - 1) / kPageBytes * kPageBytes) {}

uint64_t ShardFile::ChecksumAt(uint64_t offset) const { return kTableAt + TableBytes(offset); }

Status ShardFile::Format() {
  SL_TRY(file_.Resize(pages_at_ + shard_bytes_));
  return file_.Reserve({0, kTableAt});
}

Result<std::vector<uint32_t>> ShardFile::LoadChecksums(const Extents& pages) const {
  std::vector<uint32_t> checksums;
  std::vector<uint8_t> table;
  for (const Extent run : pages) {
    table.resize(TableBytes(run.bytes));
    SL_TRY(file_.Read(ChecksumAt(run.offset), table));
    for (size_t i = 0; i < table.size(); i += kChecksumBytes) {
      checksums.push_back(LoadBigEndian<uint32_t>(&table[i]));
    }
  }
  return checksums;
}

Pages ShardFile::Load(const Extents& pages, Extents& damaged) const {
  Pages loaded{Patch(pages)};
  for (const Extent run : pages) {
    const Result<std::vector<uint32_t>> stored = LoadChecksums({run});
    const auto read = [&](Extent part) {
      return stored.ok() && file_.Read(pages_at_ + part.offset, loaded.bytes.At(part)).ok();
    };
    const bool read_whole = read(run);
    ForEachPage({run}, [&](Extent page, size_t place) {
      loaded.checksums.push_back(stored.ok() ? (*stored)[place] : 0);
      if (!(read_whole || read(page)) ||
          PageChecksum(loaded.bytes.At(page)) != loaded.checksums.back()) {
        update::Extend(damaged, page);
      }
    });
  }
  return loaded;
}

// A page is sound without being read if it is a hole, and its checksum says zeros.
Extents ShardFile::WithoutHoles(const Extents& pages) const {
  Extents kept;
  for (const Extent run : pages) {
    if (run.bytes < kLeastBytesToSift) {
      update::Extend(kept, run);
      continue;
    }
    const Result<std::vector<uint32_t>> stored = LoadChecksums({run});
    uint64_t next_data = 0;
    ForEachPage({run}, [&](Extent page, size_t place) {
      const bool says_zeros = stored.ok() && (*stored)[place] == 0;
      const uint64_t at = pages_at_ + page.offset;
      if (says_zeros && next_data < at) next_data = file_.NextData(at);
      if (!says_zeros || next_data < at + kPageBytes) update::Extend(kept, page);
    });
  }
  return kept;
}

Patch ShardFile::Read(const Extents& extents, Extents& damaged) const {
  Pages loaded = Load(WithoutHoles(update::RoundOut(extents, kPageBytes)), damaged);
  Extents wanted;
  ForEachPage(loaded.bytes.extents(), [&](Extent page, size_t place) {
    if (loaded.checksums[place] == 0) return;
    for (const Extent part : update::Clip(extents, page)) update::Extend(wanted, part);
  });
  return wanted == loaded.bytes.extents() ? std::move(loaded.bytes) : loaded.bytes.Within(wanted);
}

uint64_t ShardFile::NextData(uint64_t offset) const {
  if (offset >= shard_bytes_) return shard_bytes_;
  const uint64_t by_pages = std::min(file_.NextData(pages_at_ + offset) - pages_at_, shard_bytes_);
  const uint64_t entry = std::min(file_.NextData(ChecksumAt(offset)), ChecksumAt(shard_bytes_));
  return std::min(by_pages / kPageBytes, (entry - kTableAt) / kChecksumBytes) * kPageBytes;
}

Result<Pages> ShardFile::Add(const Patch& delta, std::vector<uint32_t>& old_checksums,
                             Extents& damaged) {
  Pages pages = Load(update::RoundOut(delta.extents(), kPageBytes), damaged);
  old_checksums = pages.checksums;
  pages.bytes.Add(1, delta);
  Extents holes;
  ForEachPage(pages.bytes.extents(), [&](Extent page, size_t place) {
    if (pages.checksums[place] == 0) update::Extend(holes, page);
    pages.checksums[place] =
        ChecksumOrPoison(pages.bytes.At(page), !update::Clip(damaged, page).empty());
  });
  SL_TRY(Reserve(holes));
  return pages;
}

Status ShardFile::Reserve(const Extents& pages) {
  Extents entries;
  for (const Extent run : pages) {
    SL_TRY(file_.Reserve({pages_at_ + run.offset, run.bytes}));
    update::Extend(entries, {ChecksumAt(run.offset), TableBytes(run.bytes)});
  }
  for (const Extent run : update::RoundOut(entries, kPageBytes)) SL_TRY(file_.Reserve(run));
  return {};
}

Pages ShardFile::Differences(const Extents& range, const Patch& wanted, const Extents& lost) const {
  Extents damaged;
  const Pages held = Load(range, damaged);
  Patch whole(range);
  whole.Add(1, wanted);
  Pages changes;
  ForEachPage(range, [&](Extent page, size_t /*place*/) {
    const bool is_lost = !update::Clip(lost, page).empty();
    if (!is_lost && update::Clip(damaged, page).empty() &&
        std::memcmp(held.bytes.At(page).data(), whole.At(page).data(), kPageBytes) == 0) {
      return;
    }
    changes.bytes.Append(page.offset, whole.At(page));
    changes.checksums.push_back(ChecksumOrPoison(whole.At(page), is_lost));
  });
  return changes;
}

Status ShardFile::Store(const Pages& pages) {
  auto checksum = pages.checksums.begin();
  std::vector<uint8_t> table;
  for (const Extent run : pages.bytes.extents()) {
    table.resize(TableBytes(run.bytes));
    for (size_t i = 0; i < table.size(); i += kChecksumBytes)
      StoreBigEndian(&table[i], *checksum++);
    SL_TRY(file_.Write(pages_at_ + run.offset, pages.bytes.At(run)));
    SL_TRY(file_.Write(ChecksumAt(run.offset), table));
  }
  return {};
}

}  // namespace stripeline::volume
