#pragma once

#include "volume/disk/batch_file.h"
#include "volume/disk/log_copy.h"
#include "volume/geometry.h"

namespace stripeline::volume {

// What one member of a group keeps on its disk: its state, its shard, a staged batch, and copies of
// logs. Whoever changes the shard, or the state's epochs, holds `lock()`.
class Replica {
 public:
  // These block. Load gives kNotFound for what a crash left of a creation, or what has rotted
  // whole.
  static Result<std::shared_ptr<Replica>> Create(Host& host, WriteLog& log, State state);
  static Result<std::shared_ptr<Replica>> Load(Host& host, WriteLog& log, const std::string& name);
  static Status Erase(Disk& disk, const std::string& name);
  static std::string NameOf(uint64_t volume, uint32_t group);
  static constexpr std::string_view kShardSuffix = ".shard";

  Replica(Host& host, WriteLog& log, Geometry geometry, State state, std::unique_ptr<File> shard);

  const Geometry& geometry() const { return geometry_; }
  int slot() const { return static_cast<int>(state_.slot()); }
  Semaphore& lock() { return lock_; }

  // A change counts once Save has returned.
  State& state() { return state_; }
  Task<Status> Save();

  // Null if it has none of that data slot's log.
  const std::shared_ptr<LogCopy>& copy(int slot) const { return copies_[slot]; }
  // Starts an empty copy that is not yet whole.
  Task<Status> RenewCopy(int slot);
  // Records that the copies for which `is_damaged` holds are no longer whole.
  bool Distrust(const std::function<bool(const LogCopy&)>& is_damaged);

  struct Reading {
    Patch patch;  // Without pages of zeros.
    Extents damaged;
    uint64_t next_data = 0;  // After the range.
    Numbers versions;        // The progress's `slot_batches` at the time.
  };
  Task<Reading> Read(Extents extents);

  // Makes the shard plus `delta` durable beside the shard. Gives the damaged pages.
  Task<Result<Extents>> Stage(const Batch& batch, const Patch& delta);
  const std::optional<Batch>& staged() const { return staged_; }
  bool is_overwriting() const { return overwriting_; }
  bool is_staged_lost() const { return staged_lost_; }
  // The pages reach the disk in pieces, spread over `leisure`.
  Task<Status> ApplyStaged(Millis leisure = {});
  // Takes the agreed outcome of earlier epochs for its own, and drops the copies that it has no
  // more use for.
  Task<Status> Begin();

  // Makes `range` hold `wanted`, unreadable in `lost`, and then takes `regions` for current.
  Task<Status> Rebuild(const Extents& range, const Patch& wanted, const Extents& lost,
                       Mask regions);
  Task<uint64_t> NextData(uint64_t offset);
  // The stale regions are current up to here. It outlasts a term, but not a restart.
  uint64_t rebuilt_to = 0;

 private:
  Status LoadStaged();
  Task<Status> Overwrite(const Pages& pages);
  Task<Status> WriteBack(const Extents& pages, Millis leisure);

  Host& host_;
  WriteLog& log_;
  const Geometry geometry_;
  State state_;
  const std::unique_ptr<File> shard_file_;
  std::unique_ptr<File> batch_file_;
  SealedRecord record_;
  ShardFile shard_;
  std::vector<std::shared_ptr<LogCopy>> copies_;
  std::optional<Batch> staged_;
  bool overwriting_ = false;
  bool staged_lost_ = false;

  Semaphore lock_;
  Semaphore saving_;
  // Reads run beside writes, and start again if one came between.
  uint64_t writes_ = 0;  // Odd during one.
  Numbers versions_;
  Signal written_;
};

}  // namespace stripeline::volume
