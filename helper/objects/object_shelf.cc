#include "helper/objects/object_shelf.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>

#include "base/crc.h"
#include "base/folder.h"
#include "base/log.h"
#include "helper/state_file.h"
#include "store/plain_store.h"

namespace stripeline {
namespace {

// No pool starts with a dot, so none can take these names.
constexpr const char* kManifests = "/.manifests";
constexpr const char* kUnfinished = "/.unfinished";

constexpr uint8_t kShelfVersion = 1;
constexpr size_t kFoldersPerPage = 500;
constexpr size_t kPageBytes = kMiB;

std::optional<uint64_t> ParseId(const std::string& file_name) {
  uint64_t id = 0;
  std::from_chars(file_name.data(), file_name.data() + file_name.size(), id, 16);
  if (ObjectIdText(id) != file_name) return std::nullopt;
  return id;
}

Result<wire::Manifest> ReadManifest(const std::string& path) {
  SL_ASSIGN(const std::string content, ReadWholeFile(path, kMaxControlBytes));
  wire::Manifest manifest;
  if (ParseVersionedFile(kShelfVersion, content, manifest)) return manifest;
  return MakeError(ErrorCode::kCorrupt, "{} fails its checksum, or is not of version {}", path,
                   kShelfVersion);
}

Result<std::vector<wire::Manifest>> ReadManifests(const std::string& folder) {
  SL_ASSIGN(const std::vector<std::string> names, ListFolder(folder));
  std::vector<wire::Manifest> manifests;
  for (const std::string& name : names) {
    if (!ParseId(name)) continue;
    Result<wire::Manifest> manifest = ReadManifest(fmt::format("{}/{}", folder, name));
    if (manifest.ok()) {
      manifests.push_back(*std::move(manifest));
    } else {
      Log(LogLevel::kWarning, "ignoring a manifest: {}", manifest.error().message);
    }
  }
  return manifests;
}

}  // namespace

// Names never become paths. Those with equal hashes share a folder.
std::string ObjectShelf::FolderFor(const std::string& name) const {
  return fmt::format("{}{}/{:08x}", root_, kManifests, Crc32c(AsBytes(name)));
}

std::string ObjectShelf::MarkPath(uint64_t object) const {
  return fmt::format("{}{}/{}", root_, kUnfinished, ObjectIdText(object));
}

Result<wire::ObjectReply> ObjectShelf::Find(const std::string& name) const {
  SL_ASSIGN(std::vector<wire::Manifest> manifests, ReadManifests(FolderFor(name)));
  wire::ObjectReply reply;
  for (wire::Manifest& manifest : manifests) {
    if (manifest.name() == name) *reply.add_manifests() = std::move(manifest);
  }
  return reply;
}

Result<wire::ObjectReply> ObjectShelf::ListAfter(const std::string& cursor) const {
  SL_ASSIGN(const std::vector<std::string> folders, ListFolder(root_ + kManifests));
  wire::ObjectReply reply;
  size_t folders_read = 0;
  size_t page_bytes = 0;
  for (const std::string& folder : folders) {
    if (folder <= cursor) continue;
    SL_ASSIGN(std::vector<wire::Manifest> manifests,
              ReadManifests(fmt::format("{}{}/{}", root_, kManifests, folder)));
    for (wire::Manifest& manifest : manifests) {
      page_bytes += manifest.ByteSizeLong();
      manifest.clear_block_crc32cs();
      *reply.add_manifests() = std::move(manifest);
    }
    if (++folders_read < kFoldersPerPage && page_bytes < kPageBytes) continue;
    reply.set_cursor(folder);
    break;
  }
  return reply;
}

Status ObjectShelf::CheckAgainstKnown(const wire::ObjectCall::Record& record) const {
  SL_ASSIGN(const wire::ObjectReply found, Find(record.manifest().name()));
  for (const wire::Manifest& known : found.manifests()) {
    const bool same = known.id() == record.manifest().id();
    if (same && known.removed()) return MakeError(ErrorCode::kNotFound, "it has been removed");
    if (!same && !known.removed() && record.claims_name()) {
      return MakeError(ErrorCode::kAlreadyExists, "another object has its name");
    }
  }
  return {};
}

Status ObjectShelf::Record(const wire::ObjectCall::Record& record) {
  const wire::Manifest& manifest = record.manifest();
  const std::lock_guard lock(mutex_);
  // Blocks go before the record of their removal, so that a crash leaves none that nothing names.
  SL_TRY(manifest.removed() ? DropBlocksAndMark(manifest.id()) : CheckAgainstKnown(record));
  const std::string folder = FolderFor(manifest.name());
  SL_TRY(MakeDirectories(folder));
  SL_TRY(ReplaceFile(fmt::format("{}/{}", folder, ObjectIdText(manifest.id())),
                     ToVersionedFile(kShelfVersion, manifest)));
  SL_TRY(SyncDirectory(root_ + kManifests));
  return SyncDirectory(root_);
}

Status ObjectShelf::MarkUnfinished(uint64_t object) {
  const std::lock_guard lock(mutex_);
  SL_ASSIGN(const auto blocks, ListPlainBlocks(root_, ObjectPool(object), kObjectGeneration));
  if (!blocks.empty()) {
    return MakeError(ErrorCode::kAlreadyExists, "object {} is here already", ObjectIdText(object));
  }
  SL_TRY(MakeDirectories(root_ + kUnfinished));
  SL_TRY(OpenFile(MarkPath(object), O_WRONLY | O_CREAT | O_EXCL));
  return SyncDirectory(root_ + kUnfinished);
}

Status ObjectShelf::Keep(uint64_t object) {
  const std::lock_guard lock(mutex_);
  const std::string mark = MarkPath(object);
  if (::unlink(mark.c_str()) != 0) {
    if (errno == ENOENT) return {};  // A short object has no block for some of its holders.
    return ErrnoError(ErrorCode::kDisk, "cannot remove it").Within(mark);
  }
  SL_TRY(SyncDirectory(root_));
  return SyncDirectory(root_ + kUnfinished);
}

Status ObjectShelf::DropIfUnfinished(uint64_t object) {
  const std::lock_guard lock(mutex_);
  if (::access(MarkPath(object).c_str(), F_OK) != 0) return {};
  Log(LogLevel::kInfo, "dropping {}, whose put did not finish", ObjectPool(object));
  return DropBlocksAndMark(object);
}

Status ObjectShelf::DropBlocksAndMark(uint64_t object) const {
  SL_TRY(RemovePlainPool(root_, ObjectPool(object)));
  return RemoveAll(MarkPath(object));
}

void ObjectShelf::Recover() {
  const auto drop_all = [this]() -> Status {
    SL_ASSIGN(const std::vector<std::string> marks, ListFolder(root_ + kUnfinished));
    for (const std::string& mark : marks) {
      if (const std::optional<uint64_t> object = ParseId(mark)) SL_TRY(DropIfUnfinished(*object));
    }
    return {};
  };
  std::call_once(recovered_, [&] {
    const Status dropped = drop_all();
    if (!dropped.ok()) Log(LogLevel::kWarning, "{}", dropped.error().message);
  });
}

}  // namespace stripeline
