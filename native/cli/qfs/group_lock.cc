#include "cli/qfs/group_lock.h"

#include <unistd.h>

#include "base/random.h"
#include "qfs/chunkserver.h"
#include "qfs/saved_name.h"

namespace stripeline::cli {
namespace {

constexpr std::string_view kSavedSuffix = ".strides";
constexpr uint64_t kMaxSavedChunks = 257;  // The data of the widest group, and the head.

Status Forgiving(ErrorCode code, const Status& outcome) {
  return outcome.ok() || outcome.error().code == code ? Status() : outcome;
}

Error TakenOver() {
  return MakeError(ErrorCode::kCancelled, "another process has taken the write over");
}

}  // namespace

GroupLock::GroupLock(qfs::Metaserver& metaserver, std::string path)
    : metaserver_(metaserver),
      path_(std::move(path)),
      heartbeat_(std::make_unique<Heartbeat>(metaserver.address(), path_)) {}

Result<GroupLock> GroupLock::Take(qfs::Metaserver& metaserver, const std::string& path,
                                  int replicas) {
  SL_ASSIGN(const std::optional<qfs::Attributes> parent, metaserver.Find(qfs::kSavedDirectory));
  if (!parent) {
    const Result<int64_t> made = metaserver.MakeDirectory(qfs::kSavedDirectory, 01777);
    if (!made.ok() && made.error().code != ErrorCode::kAlreadyExists) {
      return made.error().Within(
          fmt::format("have root make {} with mode 1777", qfs::kSavedDirectory));
    }
  }
  SL_ASSIGN(const int64_t id, metaserver.MakeDirectory(path, 0700));
  GroupLock lock(metaserver, path);
  lock.replicas_ = replicas;
  lock.draft_ = qfs::PathIn(path, fmt::format("{:016x}", FreshRandom()));
  SL_ASSIGN(lock.draft_id_, metaserver.Create(lock.draft_, {.replication = replicas,
                                                            .user = ::geteuid(),
                                                            .group = ::getegid(),
                                                            .mode = 0600}));
  // From here on, the directory cannot go without the draft.
  SL_ASSIGN(const qfs::Attributes directory, metaserver.Lookup(path));
  if (directory.id == id) return lock;
  std::ignore = metaserver.Remove(lock.draft_);
  return TakenOver();
}

Result<GroupLock> GroupLock::TakeOver(qfs::Metaserver& metaserver, const std::string& path) {
  SL_ASSIGN(const qfs::Attributes directory, metaserver.Lookup(path));
  GroupLock lock(metaserver, path);
  // The second look finds a draft that was renamed during the first.
  for (int look = 0; look < 2; ++look) {
    SL_ASSIGN(const std::vector<std::string> names, metaserver.List(directory.id));
    for (const std::string& name : names) {
      if (name.ends_with(kSavedSuffix)) {
        lock.strides_ = qfs::PathIn(path, name);
      } else {
        SL_TRY(Forgiving(ErrorCode::kNotFound, metaserver.Remove(qfs::PathIn(path, name))));
      }
    }
  }
  return lock;
}

Status GroupLock::Save(const Strides& strides) {
  const std::vector<uint8_t> stored = strides.Serialize();
  for (uint64_t at = 0; at < stored.size(); at += kQfsChunkBytes) {
    SL_ASSIGN(const qfs::Chunk chunk, metaserver_.Allocate(draft_id_, at / kQfsChunkBytes));
    SL_ASSIGN(qfs::ChunkWriter writer, qfs::ChunkWriter::Open(chunk, kQfsCallPatience));
    SL_TRY(writer.Write(
        0, ByteView(stored).subspan(at, std::min(kQfsChunkBytes, stored.size() - at))));
    SL_TRY(writer.Close());
    SL_TRY(metaserver_.AwaitStable(chunk.id, kQfsCallPatience));
  }
  SL_ASSIGN(const std::vector<qfs::Chunk> chunks,
            metaserver_.Chunks(draft_id_, 0, kMaxSavedChunks));
  for (const qfs::Chunk& chunk : chunks) {
    if (std::ssize(chunk.servers) >= replicas_) continue;
    return MakeError(
        ErrorCode::kUnavailable,
        "the new strides need {} replicas, but QFS made {}; are chunkservers down or full?",
        replicas_, chunk.servers.size());
  }
  const std::string name = draft_ + std::string(kSavedSuffix);
  SL_TRY(metaserver_.Rename(draft_, name));
  strides_ = name;
  return {};
}

Result<Strides> GroupLock::Load() {
  SL_ASSIGN(const qfs::Attributes file, metaserver_.Lookup(strides_));
  SL_ASSIGN(const std::vector<qfs::Chunk> chunks, metaserver_.Chunks(file.id, 0, kMaxSavedChunks));
  std::vector<uint8_t> stored;
  for (const qfs::Chunk& chunk : chunks) {
    SL_ASSIGN(const uint64_t bytes, qfs::ChunkBytes(chunk, kQfsCallPatience));
    stored.resize(stored.size() + std::min(bytes, kQfsChunkBytes));
    SL_TRY(qfs::ReadChunk(chunk, 0, MutableByteView(stored).last(std::min(bytes, kQfsChunkBytes)),
                          kQfsCallPatience));
  }
  return Strides::Parse(stored);
}

Status GroupLock::CheckStridesStand() {
  SL_ASSIGN(const std::optional<qfs::Attributes> file, metaserver_.Find(strides_));
  return file ? Status() : TakenOver();
}

Status GroupLock::Release() {
  heartbeat_.reset();
  const std::string& file = has_strides() ? strides_ : draft_;
  if (!file.empty()) {
    const Status removed = metaserver_.Remove(file);
    // The directory may then be somebody else's by now.
    if (!removed.ok()) return Forgiving(ErrorCode::kNotFound, removed);
  }
  return Forgiving(ErrorCode::kNotFound, metaserver_.RemoveDirectory(path_));
}

}  // namespace stripeline::cli
