#include "volume/disk/replica.h"

#include "volume/progress.h"

namespace stripeline::volume {
namespace {

constexpr Disk::Lane kLane = Disk::Lane::kOther;
constexpr size_t kRunsPerWriteBack = 32;
constexpr Millis kLeastPause{2};

std::string ShardName(const std::string& name) { return name + std::string(Replica::kShardSuffix); }
std::string BatchName(const std::string& name) { return name + ".batch"; }

bool HasShapeOf(const Geometry& geometry, const State& state) {
  return state.slot() < static_cast<uint32_t>(geometry.slots()) &&
         state.group() < geometry.spec().groups() && state.logs_size() == geometry.data_slots() &&
         geometry.Check(state.progress()).ok() && geometry.Check(state.config()).ok();
}

bool HasShapeOf(const Geometry& geometry, const StagedBatch& staged) {
  const auto is_pages_of_shard = [&geometry](Extent run) {
    return (run.offset | run.bytes) % kPageBytes == 0 && run.end() <= geometry.shard_bytes();
  };
  const size_t pages = staged.pages.bytes.packed().size() / kPageBytes;
  return geometry.Check(staged.batch).ok() &&
         std::ranges::all_of(staged.pages.bytes.extents(), is_pages_of_shard) &&
         staged.pages.checksums.size() == pages && staged.old_checksums.size() == pages;
}

}  // namespace

std::string Replica::NameOf(uint64_t volume, uint32_t group) {
  return fmt::format("{:016x}-{}", volume, group);
}

Replica::Replica(Host& host, WriteLog& log, Geometry geometry, State state,
                 std::unique_ptr<File> shard)
    : host_(host),
      log_(log),
      geometry_(std::move(geometry)),
      state_(std::move(state)),
      shard_file_(std::move(shard)),
      record_(*shard_file_),
      shard_(*shard_file_, geometry_.shard_bytes()),
      lock_(host.executor, 1),
      saving_(host.executor, 1),
      versions_(state_.progress().slot_batches()),
      written_(host.executor) {
  for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
    const uint64_t id = state_.logs(slot).copy();
    copies_.push_back(id == 0 ? nullptr : std::make_shared<LogCopy>(host, log, id));
    if (id != 0) copies_.back()->Commit(state_.progress().cuts(slot));
  }
}

Result<std::shared_ptr<Replica>> Replica::Create(Host& host, WriteLog& log, State state) {
  SL_ASSIGN(Geometry geometry, Geometry::Of(state.spec()));
  *state.mutable_progress() = NoProgress(geometry);
  for (int slot = 0; slot < geometry.data_slots(); ++slot) state.add_logs();
  const std::string name = NameOf(state.spec().id(), state.group());
  SL_ASSIGN(std::unique_ptr<File> shard, host.disk.Create(ShardName(name)));
  auto replica =
      std::make_shared<Replica>(host, log, std::move(geometry), std::move(state), std::move(shard));
  SL_ASSIGN(replica->batch_file_, host.disk.Create(BatchName(name)));
  SL_TRY(replica->shard_.Format());
  SL_TRY(replica->record_.Save(replica->state_.SerializeAsString()));
  return replica;
}

Result<std::shared_ptr<Replica>> Replica::Load(Host& host, WriteLog& log, const std::string& name) {
  SL_ASSIGN(std::unique_ptr<File> shard, host.disk.Open(ShardName(name)));
  // A killed process may have left writes that only the page cache has.
  SL_TRY(shard->Sync());
  State state;
  SL_TRY(SealedRecord(*shard).Load(state));
  SL_ASSIGN(Geometry geometry, Geometry::Of(state.spec()));
  if (!HasShapeOf(geometry, state)) return MalformedFile("its record");
  auto replica =
      std::make_shared<Replica>(host, log, std::move(geometry), std::move(state), std::move(shard));
  SL_TRY(replica->record_.Load(replica->state_));
  Result<std::unique_ptr<File>> batch = host.disk.Open(BatchName(name));
  if (!batch.ok() && batch.error().code == ErrorCode::kNotFound) {
    batch = host.disk.Create(BatchName(name));
  }
  SL_ASSIGN(replica->batch_file_, std::move(batch));
  SL_TRY(replica->LoadStaged());
  return replica;
}

Status Replica::LoadStaged() {
  SL_TRY(batch_file_->Sync());
  const Result<StagedBatch> staged = LoadBatch(*batch_file_);
  if (!staged.ok()) return staged.error().code == ErrorCode::kCorrupt ? Status() : staged.error();
  const uint64_t id = staged->batch.id();
  if (id <= state_.progress().batch() || EpochOf(id) != state_.begun()) return {};
  if (!HasShapeOf(geometry_, *staged)) return MalformedFile("its staged batch");
  staged_ = staged->batch;
  staged_lost_ = staged->lost;
  SL_ASSIGN(const std::vector<uint32_t> held, shard_.LoadChecksums(staged->pages.bytes.extents()));
  for (size_t i = 0; i < held.size(); ++i) {
    if (held[i] != staged->old_checksums[i] && held[i] == staged->pages.checksums[i]) {
      overwriting_ = true;
    }
  }
  return {};
}

Status Replica::Erase(Disk& disk, const std::string& name) {
  SL_TRY(disk.Remove(BatchName(name)));
  return disk.Remove(ShardName(name));
}

Task<Status> Replica::Save() {
  const Semaphore::Permit permit = co_await saving_.Acquire();
  const std::string record = state_.SerializeAsString();
  co_return co_await host_.RunOrFail(kLane, [&] { return record_.Save(record); });
}

Task<Status> Replica::RenewCopy(int slot) {
  const uint64_t id = host_.random() | 1;
  state_.mutable_logs(slot)->set_copy(id);
  state_.mutable_logs(slot)->set_copy_epoch(0);
  SL_CO_TRY(co_await Save());
  copies_[slot] = std::make_shared<LogCopy>(host_, log_, id);
  co_return Status();
}

bool Replica::Distrust(const std::function<bool(const LogCopy&)>& is_damaged) {
  bool changed = false;
  for (int slot = 0; slot < geometry_.data_slots(); ++slot) {
    wire::volume::LogShare& share = *state_.mutable_logs(slot);
    if (share.copy_epoch() == 0 || !copies_[slot] || !is_damaged(*copies_[slot])) continue;
    share.set_copy_epoch(0);
    changed = true;
  }
  return changed;
}

Task<Replica::Reading> Replica::Read(Extents extents) {
  while (true) {
    while (writes_ % 2 == 1) co_await written_.Wait();
    const uint64_t writes = writes_;
    Reading reading;
    reading.versions = versions_;
    std::ignore = co_await host_.disk.Run(kLane, [&] {
      reading.patch = shard_.Read(extents, reading.damaged);
      const uint64_t end = extents.empty() ? 0 : extents.back().end();
      reading.next_data = reading.patch.empty() ? std::max(end, shard_.NextData(end)) : end;
      return Status();
    });
    if (writes == writes_) co_return reading;
  }
}

Task<uint64_t> Replica::NextData(uint64_t offset) {
  std::ignore = co_await host_.disk.Run(kLane, [&] {
    offset = shard_.NextData(offset);
    return Status();
  });
  co_return offset;
}

Task<Result<Extents>> Replica::Stage(const Batch& batch, const Patch& delta) {
  staged_.reset();
  staged_lost_ = false;
  Result<Extents> damaged = Extents();
  const auto stage = [&]() -> Status {
    StagedBatch staged{batch};
    SL_ASSIGN(staged.pages, shard_.Add(delta, staged.old_checksums, *damaged));
    return SaveBatch(*batch_file_, staged);
  };
  // A disk that is only full goes on serving what it has.
  SL_CO_TRY(co_await host_.RunOrFail(kLane, [&]() -> Status {
    Status staged = stage();
    if (staged.ok() || host_.disk.FreeBytes() > 4 * kMaxBatchBytes) return staged;
    damaged = staged.error();
    return {};
  }));
  SL_CO_TRY(damaged);
  staged_ = batch;
  host_.note(Event::kStaged);
  co_return damaged;
}

Task<Status> Replica::Overwrite(const Pages& pages) {
  ++writes_;
  const Status stored = co_await host_.RunOrFail(kLane, [&] { return shard_.Store(pages); });
  ++writes_;
  written_.Raise();
  co_return stored;
}

// One sync of many scattered pages would fill the disk's queue ahead of the log's writes.
Task<Status> Replica::WriteBack(const Extents& pages, Millis leisure) {
  const size_t pieces = std::min<size_t>(pages.size() / kRunsPerWriteBack, leisure / kLeastPause);
  for (size_t piece = 1; piece < pieces; ++piece) {
    const Extent range{0, pages[pages.size() * piece / pieces].offset};
    SL_CO_TRY(co_await host_.RunOrFail(kLane, [&] { return shard_.WriteBack(range); }));
    co_await host_.executor.Sleep(leisure / pieces);
  }
  co_return Status();
}

Task<Status> Replica::ApplyStaged(Millis leisure) {
  Pages pages;
  const Status loaded = co_await host_.disk.Run(kLane, [&]() -> Status {
    SL_ASSIGN(StagedBatch staged, LoadBatch(*batch_file_));
    pages = std::move(staged.pages);
    return staged.lost ? Error{ErrorCode::kCorrupt, "the staged batch is damaged"} : Status();
  });
  staged_lost_ = !loaded.ok();
  SL_CO_TRY(loaded);
  const Batch batch = *std::exchange(staged_, std::nullopt);
  overwriting_ = false;
  SL_CO_TRY(co_await Overwrite(pages));
  for (const int slot : BitsOf(batch.changed())) versions_[slot] = batch.id();
  host_.overwritten_bytes += pages.bytes.packed().size();
  SL_CO_TRY(co_await WriteBack(pages.bytes.extents(), leisure));
  SL_CO_TRY(co_await host_.RunOrFail(kLane, [&] { return shard_file_->Sync(); }));
  host_.note(Event::kOverwritten);
  Advance(*state_.mutable_progress(), batch);
  SL_CO_TRY(co_await Save());
  host_.note(Event::kApplied);
  co_return Status();
}

Task<Status> Replica::Begin() {
  const Config config = state_.config();
  const Progress& agreed = config.progress();
  for (int log = 0; log < geometry_.data_slots(); ++log) {
    // A restart since the election may have found damage.
    if (config.logs(log).doubt() == 0 && Has(config.logs(log).holders(), slot()) &&
        state_.logs(log).copy_epoch() != config.epoch()) {
      co_return MakeError(ErrorCode::kCorrupt, "a copy of a log is damaged");
    }
  }
  if (staged_ && !staged_lost_ && staged_->id() == LastBatchFor(agreed, slot())) {
    SL_CO_TRY(co_await ApplyStaged());
  }
  staged_.reset();
  overwriting_ = staged_lost_ = false;
  const Mask missed = MissedRegions(state_.progress(), agreed, slot());
  if (missed != 0) rebuilt_to = 0;
  state_.set_stale(state_.stale() | missed);
  *state_.mutable_progress() = agreed;
  versions_ = agreed.slot_batches();
  state_.set_begun(config.epoch());
  state_.mutable_config()->clear_former();
  for (int log = 0; log < geometry_.data_slots(); ++log) {
    const LogPlace& place = config.logs(log);
    if (place.doubt() != 0 || Has(place.holders(), slot())) continue;
    state_.mutable_logs(log)->clear_copy();
    state_.mutable_logs(log)->clear_copy_epoch();
  }
  SL_CO_TRY(co_await Save());
  for (int log = 0; log < geometry_.data_slots(); ++log) {
    if (state_.logs(log).copy() == 0) copies_[log].reset();
    if (copies_[log]) copies_[log]->Commit(agreed.cuts(log));
  }
  host_.note(Event::kBegun);
  co_return Status();
}

Task<Status> Replica::Rebuild(const Extents& range, const Patch& wanted, const Extents& lost,
                              Mask regions) {
  Pages changes;
  SL_CO_TRY(co_await host_.disk.Run(kLane, [&]() -> Status {
    changes = shard_.Differences(range, wanted, lost);
    return shard_.Reserve(changes.bytes.extents());
  }));
  SL_CO_TRY(co_await Overwrite(changes));
  SL_CO_TRY(co_await host_.RunOrFail(kLane, [&] { return shard_file_->Sync(); }));
  if (regions != 0) {
    state_.set_stale(state_.stale() & ~regions);
    SL_CO_TRY(co_await Save());
  }
  host_.note(Event::kRebuilt);
  co_return Status();
}

}  // namespace stripeline::volume
