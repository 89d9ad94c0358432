#pragma once

#include <deque>

#include "update/write_index.h"
#include "volume/disk/write_log.h"

namespace stripeline::volume {

// One node's copy of the pending writes of one data slot. Its index has only what is durable.
class LogCopy {
 public:
  using Index = update::WriteIndex<WriteLog::RecordPtr>;

  LogCopy(Host& host, WriteLog& log, uint64_t id) : host_(host), log_(log), id_(id) {}

  uint64_t id() const { return id_; }
  const Index& index() const { return index_; }
  // Whether a read has failed.
  bool damaged() const { return damaged_; }

  struct Write {
    uint64_t sequence = 0;
    uint64_t offset = 0;
    ByteView data;
  };
  // After a failure the copy may have parts of them.
  Task<Status> Append(std::vector<Write> writes);
  void Restore(const WriteLog::RecordPtr& record);
  void Commit(uint64_t sequence) { index_.Commit(sequence); }

  // `pieces` are in order of offset, and may have left the index since.
  Task<Result<Patch>> Read(Index::Pieces pieces);
  // Appends again whatever it has in `unit`.
  Task<Status> Vacate(const WriteLog::Unit& unit);

  // For a head, which each epoch makes anew: when the writes up to each sequence grow too old.
  std::deque<std::pair<TimePoint, uint64_t>> ages;

 private:
  Host& host_;
  WriteLog& log_;
  const uint64_t id_;
  Index index_;
  bool damaged_ = false;
};

}  // namespace stripeline::volume
