// A unit of the log is a file of fixed size that is used again and again. Big-endian:
//
//   u8 version (1)   3 zeros   u32 CRC32C of the stamp, continued from the version
//   u64 stamp, new for each use
//
// From byte 512 come records, each padded to 8 bytes:
//
//   u64 the unit's stamp   u64 copy   u64 sequence   u64 offset in the shard   u32 bytes
//   u32 how much of the unit was synced before   u32 CRC32C of the data
//   u32 CRC32C of the fields above   the data
//
// A record without data only vouches for those before it.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace stripeline::volume {

inline constexpr uint32_t kFirstRecordAt = 512;
inline constexpr uint32_t kRecordHeaderBytes = 48;

struct LogEntry {
  uint64_t copy = 0;
  uint64_t sequence = 0;
  uint64_t offset = 0;
  uint32_t bytes = 0;
};

constexpr uint32_t RecordBytes(uint32_t data_bytes) {
  return kRecordHeaderBytes + (data_bytes + 7) / 8 * 8;
}

std::string UnitHeader(uint64_t stamp);
void AppendRecord(uint64_t stamp, uint32_t synced, const LogEntry& entry, ByteView data,
                  std::string& out);
// Whether `record` is sound, and of this use of its unit.
bool IsSoundRecord(uint64_t stamp, ByteView record);

struct UnitScan {
  struct Found {
    LogEntry entry;
    uint32_t position = 0;
  };

  uint64_t stamp = 0;
  std::vector<Found> records;
  // The copies that have lost a record which had been synced. 0 stands for any copy.
  std::vector<uint64_t> damaged;
};

// What was never known to be synced ends at its first flaw: that is a torn tail, and no damage.
// kProtocol if a later release wrote it.
Result<UnitScan> ScanUnit(ByteView unit);

}  // namespace stripeline::volume
