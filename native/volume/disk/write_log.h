#pragma once

#include <deque>

#include "volume/disk/log_format.h"
#include "volume/disk/sealed_record.h"

namespace stripeline::volume {

// A disk's one log, for all its volumes: a bounded pool of units. Appends that arrive together
// share one sync. A unit is used again once nothing refers to its records.
class WriteLog {
 public:
  struct Unit {
    std::unique_ptr<File> file;
    uint64_t stamp = 0;
    uint32_t live_bytes = 0;
    bool damaged = false;  // So that every start would distrust all copies.
    bool taken = false;    // It is current, the spare, or being stamped.
  };

  // While it lives, its bytes stay in the log.
  struct Record {
    Record(Unit& home, uint32_t at, const LogEntry& what);
    Record(const Record&) = delete;
    ~Record() { unit.live_bytes -= RecordBytes(entry.bytes); }

    // Blocks. kCorrupt if it is damaged.
    Result<ByteView> Read(std::vector<uint8_t>& buffer) const;

    Unit& unit;
    const uint32_t position;
    const LogEntry entry;
  };
  using RecordPtr = std::shared_ptr<const Record>;

  struct Contents {
    std::vector<RecordPtr> records;
    std::vector<uint64_t> damaged;  // As in UnitScan.
  };

  explicit WriteLog(Host& host) : host_(host) {}

  // Blocks. Also gives the host its node id, which is kept beside the log and lost with it.
  Result<Contents> Open();

  uint32_t max_record_bytes() const;
  // Ends once the record is durable. It never waits for room, and may take the pool to twice its
  // limit: that is for callers to prevent. `data` must last until then.
  Future<Result<RecordPtr>> Append(const LogEntry& entry, ByteView data);

  // The share of the pool's limit that is in use.
  double fullness() const;
  uint64_t live_bytes() const;
  // A unit that is worth emptying by appending its records again.
  const Unit* SparsestUnit() const;
  // Call it when idle: damage to the last records is then told from a torn tail.
  void Vouch();
  // Clears the damage of the units that nothing refers to any more.
  Task<Status> Mend();

 private:
  struct Queued {
    LogEntry entry;
    ByteView data;
    Future<Result<RecordPtr>> done;
  };

  Status OpenIdentity();
  Status LoadUnit(uint32_t number, Contents& contents);
  Task<Status> WriteQueue();
  Task<Status> WriteGroup();
  Task<Status> WriteVoucher();
  Task<Status> NextUnit();
  Task<Result<Unit*>> PrepareUnit();
  // `number` is that of an idle unit, or the next new one.
  Task<Status> Stamp(size_t number);
  void StartWriting();

  Host& host_;
  std::unique_ptr<File> identity_file_;
  std::optional<SealedRecord> identity_;
  std::deque<Unit> units_;
  Unit* current_ = nullptr;
  uint32_t end_ = 0;  // Of the current unit's records.
  uint32_t synced_ = 0;
  bool vouched_ = true;
  std::optional<Future<Result<Unit*>>> spare_;
  std::deque<Queued> queue_;
  bool writing_ = false;
};

}  // namespace stripeline::volume
