#include "volume/disk/log_format.h"

#include <algorithm>
#include <array>

#include "base/crc.h"
#include "volume/disk/sealed_record.h"

namespace stripeline::volume {
namespace {

constexpr uint8_t kLogVersion = 1;
constexpr size_t kUnitCrcAt = 4;
constexpr size_t kUnitStampAt = 8;
constexpr size_t kUnitHeaderBytes = 16;

constexpr size_t kCopyAt = 8;
constexpr size_t kSequenceAt = 16;
constexpr size_t kOffsetAt = 24;
constexpr size_t kBytesAt = 32;
constexpr size_t kSyncedAt = 36;
constexpr size_t kDataCrcAt = 40;
constexpr size_t kHeaderCrcAt = 44;

uint32_t UnitCrc(const uint8_t* header) {
  return Crc32c({header + kUnitStampAt, sizeof(uint64_t)}, header[0]);
}

bool HasSoundHeader(uint64_t stamp, ByteView rest) {
  return rest.size() >= kRecordHeaderBytes && LoadBigEndian<uint64_t>(rest.data()) == stamp &&
         LoadBigEndian<uint32_t>(&rest[kHeaderCrcAt]) == Crc32c(rest.first(kHeaderCrcAt)) &&
         LoadBigEndian<uint32_t>(&rest[kBytesAt]) <= rest.size() - kRecordHeaderBytes &&
         LoadBigEndian<uint64_t>(&rest[kOffsetAt]) <= INT64_MAX;
}

LogEntry EntryOf(ByteView record) {
  return {LoadBigEndian<uint64_t>(&record[kCopyAt]), LoadBigEndian<uint64_t>(&record[kSequenceAt]),
          LoadBigEndian<uint64_t>(&record[kOffsetAt]), LoadBigEndian<uint32_t>(&record[kBytesAt])};
}

}  // namespace

std::string UnitHeader(uint64_t stamp) {
  std::array<uint8_t, kUnitHeaderBytes> header{kLogVersion};
  StoreBigEndian(&header[kUnitStampAt], stamp);
  StoreBigEndian(&header[kUnitCrcAt], UnitCrc(header.data()));
  return {header.begin(), header.end()};
}

void AppendRecord(uint64_t stamp, uint32_t synced, const LogEntry& entry, ByteView data,
                  std::string& out) {
  const size_t start = out.size();
  out.resize(start + RecordBytes(entry.bytes));
  auto* record = reinterpret_cast<uint8_t*>(&out[start]);
  StoreBigEndian(record, stamp);
  StoreBigEndian(record + kCopyAt, entry.copy);
  StoreBigEndian(record + kSequenceAt, entry.sequence);
  StoreBigEndian(record + kOffsetAt, entry.offset);
  StoreBigEndian(record + kBytesAt, entry.bytes);
  StoreBigEndian(record + kSyncedAt, synced);
  StoreBigEndian(record + kDataCrcAt, Crc32c(data));
  StoreBigEndian(record + kHeaderCrcAt, Crc32c({record, kHeaderCrcAt}));
  std::ranges::copy(data, record + kRecordHeaderBytes);
}

bool IsSoundRecord(uint64_t stamp, ByteView record) {
  return HasSoundHeader(stamp, record) &&
         LoadBigEndian<uint32_t>(&record[kDataCrcAt]) ==
             Crc32c(record.subspan(kRecordHeaderBytes, EntryOf(record).bytes));
}

Result<UnitScan> ScanUnit(ByteView unit) {
  if (unit.size() < kFirstRecordAt ||
      LoadBigEndian<uint32_t>(&unit[kUnitCrcAt]) != UnitCrc(unit.data()) || unit[0] == 0) {
    return UnitScan{.damaged = {0}};
  }
  if (unit[0] != kLogVersion) return FromLaterRelease("a unit of the log", unit[0]);
  UnitScan scan{.stamp = LoadBigEndian<uint64_t>(&unit[kUnitStampAt])};
  std::vector<uint32_t> headers;
  uint32_t synced = 0;
  for (uint32_t position = kFirstRecordAt; position < unit.size();) {
    const ByteView rest = unit.subspan(position);
    if (!HasSoundHeader(scan.stamp, rest)) {
      position += 8;
      continue;
    }
    headers.push_back(position);
    synced = std::max(synced, LoadBigEndian<uint32_t>(&rest[kSyncedAt]));
    position += RecordBytes(EntryOf(rest).bytes);
  }
  uint32_t expected = kFirstRecordAt;
  for (const uint32_t position : headers) {
    if (position != expected && expected >= synced) break;
    if (position != expected) scan.damaged.push_back(0);
    const LogEntry entry = EntryOf(unit.subspan(position));
    if (IsSoundRecord(scan.stamp, unit.subspan(position))) {
      if (entry.bytes > 0) scan.records.push_back({entry, position});
    } else if (position < synced) {
      scan.damaged.push_back(entry.copy);
    } else {
      break;
    }
    expected = position + RecordBytes(entry.bytes);
  }
  return scan;
}

}  // namespace stripeline::volume
