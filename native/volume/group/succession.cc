#include "volume/group/succession.h"

#include "volume/progress.h"

namespace stripeline::volume {
namespace {

// A batch is decided only once every shard that it changes has staged it. So if one has not, it was
// never decided. If all in reach have, it may have been, and must be finished.
bool MayBeDecided(const Batch& batch, Mask shards, const Promises& promises) {
  bool all_staged = true;
  for (const auto& [slot, promise] : promises) {
    if (!Has(shards, slot)) continue;
    const bool staged = promise.staged().id() == batch.id();
    if (staged && promise.overwriting()) return true;
    all_staged = all_staged && staged;
  }
  return all_staged;
}

void SettleStaged(const Geometry& geometry, const Config& last, const Promises& promises,
                  Inheritance& inheritance) {
  const Batch* newest = nullptr;
  for (const auto& [slot, promise] : promises) {
    const Batch& staged = promise.staged();
    if (EpochOf(staged.id()) == last.epoch() && staged.id() > inheritance.progress.batch() &&
        (newest == nullptr || staged.id() > newest->id())) {
      newest = &staged;
    }
  }
  if (newest == nullptr) return;
  const Mask shards = last.present() & (newest->changed() | geometry.parity_mask());
  const bool forward = MayBeDecided(*newest, shards, promises);
  if (forward) Advance(inheritance.progress, *newest);
  inheritance.staged =
      forward ? Inheritance::Staged::kRolledForward : Inheritance::Staged::kRolledBack;
}

}  // namespace

Result<Inheritance> Inherit(const Geometry& geometry, const Config& last,
                            const Promises& promises) {
  Inheritance inheritance{.applied = NoProgress(geometry)};
  Mask promised = 0;
  for (const auto& [slot, promise] : promises) {
    promised |= Bit(slot);
    Merge(inheritance.applied, promise.state().progress());
  }
  // Each batch went to every parity that was present. It went to a data slot only if it changed
  // that one, and the slot was present.
  const Mask informed = last.present() & promised;
  if ((informed & geometry.parity_mask()) == 0 && informed != geometry.data_mask()) {
    return MakeError(ErrorCode::kUnavailable, "those that know of its last commits are down");
  }
  inheritance.progress = last.progress();
  Merge(inheritance.progress, inheritance.applied);
  SettleStaged(geometry, last, promises, inheritance);

  for (const auto& [slot, promise] : promises) {
    Progress own = promise.state().progress();
    if (promise.has_staged() && !promise.staged_lost() &&
        promise.staged().id() == LastBatchFor(inheritance.progress, slot)) {
      Advance(own, promise.staged());
    }
    inheritance.stale[slot] =
        promise.state().stale() | MissedRegions(own, inheritance.progress, slot);
  }
  for (int region = 0; region < Geometry::kRegions; ++region) {
    const auto current = std::ranges::count_if(
        inheritance.stale, [&](const auto& each) { return !Has(each.second, region); });
    if (current >= geometry.data_slots()) continue;
    return MakeError(ErrorCode::kUnavailable,
                     "only {} current shards are in reach, and it needs {}", current,
                     geometry.data_slots());
  }
  return inheritance;
}

LogInheritance InheritLog(const Config& last, const Promises& promises, int slot) {
  const LogPlace& place = last.logs(slot);
  LogInheritance log{.doubt = place.doubt() == 0 ? kEverything : place.doubt()};
  for (const auto& [member, promise] : promises) {
    const wire::volume::LogShare& share = promise.state().logs(slot);
    if (share.copy_epoch() >= place.since()) log.whole_copies |= Bit(member);
    if (share.marks_epoch() >= place.since()) log.doubt &= share.marks();
  }
  if (log.whole_copies != 0) log.doubt = 0;
  return log;
}

}  // namespace stripeline::volume
