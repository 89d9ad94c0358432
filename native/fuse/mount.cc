#include "fuse/mount.h"

#define FUSE_USE_VERSION 35
#include <fuse.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/log.h"

namespace stripeline::fuse {
namespace {

using client::Volume;
using VolumePtr = std::shared_ptr<Volume>;

// How long a volume that was deleted, and maybe created again, may still show as it was.
constexpr Millis kNameLifetime{1000};

// Names for volumes. Safe on any thread.
class Folder {
 public:
  explicit Folder(std::shared_ptr<client::VolumeCluster> cluster) : cluster_(std::move(cluster)) {}

  Result<VolumePtr> Find(const std::string& name) {
    if (const std::lock_guard lock(mutex_);
        volumes_.contains(name) && Clock::now() < volumes_.at(name).checked + kNameLifetime) {
      return volumes_.at(name).volume;
    }
    Result<VolumePtr> found = Volume::Open(cluster_, name);
    const std::lock_guard lock(mutex_);
    // Only now, since another thread may have opened it meanwhile.
    VolumePtr known = volumes_.contains(name) ? volumes_.at(name).volume : nullptr;
    if (!found.ok() && (!known || found.error().code == ErrorCode::kNotFound)) {
      volumes_.erase(name);
      return found;
    }
    // All handles share one object, which remembers the writes that got no answer.
    if (found.ok() && (!known || known->id() != (*found)->id())) known = *found;
    volumes_[name] = {known, Clock::now()};
    return known;
  }

  Result<std::vector<client::VolumeRoutes>> List() { return cluster_->Locate("", 0); }

  const timespec mounted = {::time(nullptr), 0};

 private:
  struct Entry {
    VolumePtr volume;
    TimePoint checked;
  };

  const std::shared_ptr<client::VolumeCluster> cluster_;
  std::mutex mutex_;
  std::map<std::string, Entry> volumes_;
};

Folder& TheFolder() { return *static_cast<Folder*>(fuse_get_context()->private_data); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): FUSE keeps a handle as a number.
VolumePtr* HandleOf(const fuse_file_info* file) { return reinterpret_cast<VolumePtr*>(file->fh); }

int Refuse(const Error& error) {
  if (error.code == ErrorCode::kNotFound || error.code == ErrorCode::kInvalidArgument)
    return -ENOENT;
  Log(LogLevel::kWarning, "{}", error.message);
  if (error.code == ErrorCode::kDisk || error.code == ErrorCode::kOutOfRange) return -ENOSPC;
  return error.code == ErrorCode::kWrongRole ? -EACCES : -EIO;
}

// Null for the folder itself.
Result<VolumePtr> VolumeAt(const char* path, const fuse_file_info* file) {
  if (file != nullptr && file->fh != 0) return *HandleOf(file);
  if (path == nullptr || std::string_view(path) == "/") return VolumePtr();
  return TheFolder().Find(path + 1);
}

int GetAttributes(const char* path, struct stat* out, fuse_file_info* file) {
  const Result<VolumePtr> volume = VolumeAt(path, file);
  if (!volume.ok()) return Refuse(volume.error());
  *out = {};
  out->st_uid = ::getuid();
  out->st_gid = ::getgid();
  out->st_atim = out->st_mtim = out->st_ctim = TheFolder().mounted;
  out->st_mode = *volume ? S_IFREG | 0600 : S_IFDIR | 0700;
  out->st_nlink = *volume ? 1 : 2;
  out->st_size = *volume ? static_cast<off_t>((*volume)->layout().bytes) : 0;
  out->st_blocks = (out->st_size + 511) / 512;
  return 0;
}

int ReadFolder(const char* /*path*/, void* buffer, fuse_fill_dir_t fill, off_t /*offset*/,
               fuse_file_info* /*file*/, fuse_readdir_flags /*flags*/) {
  const Result<std::vector<client::VolumeRoutes>> volumes = TheFolder().List();
  if (!volumes.ok()) return Refuse(volumes.error());
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libfuse has no name for no flags.
  const auto add = [&](const char* name) { fill(buffer, name, nullptr, 0, {}); };
  for (const char* name : {".", ".."}) add(name);
  for (const client::VolumeRoutes& volume : *volumes) add(volume.name.c_str());
  return 0;
}

// As with a block device, O_TRUNC does nothing.
int Open(const char* path, fuse_file_info* file) {
  Result<VolumePtr> volume = TheFolder().Find(path + 1);
  if (!volume.ok()) return Refuse(volume.error());
  file->fh = reinterpret_cast<uint64_t>(new VolumePtr(*std::move(volume)));
  return 0;
}

int Release(const char* /*path*/, fuse_file_info* file) {
  delete HandleOf(file);
  return 0;
}

int Read(const char* /*path*/, char* buffer, size_t bytes, off_t offset, fuse_file_info* file) {
  Volume& volume = **HandleOf(file);
  const uint64_t begin = std::min<uint64_t>(offset, volume.layout().bytes);
  bytes = std::min(bytes, volume.layout().bytes - begin);
  const Status read = volume.Read(begin, {reinterpret_cast<uint8_t*>(buffer), bytes});
  return read.ok() ? static_cast<int>(bytes) : Refuse(read.error());
}

int Write(const char* /*path*/, const char* data, size_t bytes, off_t offset,
          fuse_file_info* file) {
  size_t done = 0;
  const Status written = (*HandleOf(file))->Write(offset, AsBytes({data, bytes}), &done);
  return written.ok() || done > 0 ? static_cast<int>(done) : Refuse(written.error());
}

int Truncate(const char* path, off_t bytes, fuse_file_info* file) {
  const Result<VolumePtr> volume = VolumeAt(path, file);
  if (!volume.ok()) return Refuse(volume.error());
  return *volume && std::cmp_equal(bytes, (*volume)->layout().bytes) ? 0 : -EPERM;
}

void* Init(fuse_conn_info* /*connection*/, fuse_config* config) {
  config->direct_io = 1;
  config->nullpath_ok = 1;
  config->negative_timeout = 0;
  return fuse_get_context()->private_data;
}

// Without fsync and flush, the kernel takes both for done and stops asking.
fuse_operations Operations() {
  fuse_operations operations{};
  operations.init = Init;
  operations.getattr = GetAttributes;
  operations.readdir = ReadFolder;
  operations.open = Open;
  operations.release = Release;
  operations.read = Read;
  operations.write = Write;
  operations.truncate = Truncate;
  operations.utimens = [](const char*, const timespec*, fuse_file_info*) { return 0; };
  operations.mknod = [](const char*, mode_t, dev_t) { return -EPERM; };
  operations.mkdir = [](const char*, mode_t) { return -EPERM; };
  operations.unlink = [](const char*) { return -EPERM; };
  operations.rename = [](const char*, const char*, unsigned) { return -EPERM; };
  return operations;
}

}  // namespace

Status Mount(const std::string& folder, std::shared_ptr<client::VolumeCluster> cluster) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    return MakeError(ErrorCode::kNotFound, "{} is not a folder; {}", folder,
                     error == std::errc::not_connected
                         ? "an earlier mount has died there, so run `fusermount3 -u` on it"
                         : "create it first");
  }
  Folder volumes(std::move(cluster));
  SL_TRY(volumes.List());
  std::string program = "stripeline";
  std::string options = "-ofsname=stripeline,subtype=stripeline";
  std::array<char*, 2> words = {program.data(), options.data()};
  fuse_args arguments = FUSE_ARGS_INIT(static_cast<int>(words.size()), words.data());
  const fuse_operations operations = Operations();
  const std::unique_ptr<struct fuse, void (*)(struct fuse*)> session(
      fuse_new(&arguments, &operations, sizeof(operations), &volumes), fuse_destroy);
  fuse_opt_free_args(&arguments);
  if (!session || fuse_mount(session.get(), folder.c_str()) != 0) {
    return MakeError(ErrorCode::kUnavailable,
                     "cannot mount on {}; that needs /dev/fuse, and root or the package fuse3",
                     folder);
  }
  fuse_set_signal_handlers(fuse_get_session(session.get()));
  Log(LogLevel::kInfo, "volumes are mounted on {}", folder);
  // From 3.12 on, libfuse also serves only ten calls at once, for all volumes together.
  fuse_loop_config loop{.clone_fd = 0, .max_idle_threads = 10};
  const int outcome = fuse_loop_mt(session.get(), &loop);
  fuse_remove_signal_handlers(fuse_get_session(session.get()));
  fuse_unmount(session.get());
  if (outcome >= 0) return {};
  return MakeError(ErrorCode::kUnavailable, "the mount on {} failed with error {}", folder,
                   -outcome);
}

}  // namespace stripeline::fuse
