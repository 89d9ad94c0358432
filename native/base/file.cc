#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

namespace stripeline {

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Result<Fd> OpenFile(const std::string& path, int flags, unsigned mode) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (file.valid()) return file;
  const Error error = ErrnoError(errno == ENOENT   ? ErrorCode::kNotFound
                                 : errno == EEXIST ? ErrorCode::kAlreadyExists
                                                   : ErrorCode::kDisk,
                                 path);
  return MakeError(error.code, "cannot open {}", error.message);
}

Result<uint64_t> FileSize(const Fd& file) {
  struct stat info {};
  if (::fstat(file.get(), &info) != 0) return ErrnoError(ErrorCode::kDisk, "stat failed");
  return static_cast<uint64_t>(info.st_size);
}

Status ReadAt(const Fd& file, uint64_t offset, MutableByteView out) {
  while (!out.empty()) {
    const ssize_t count = ::pread(file.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError(ErrorCode::kDisk, "read failed");
    if (count == 0) return MakeError(ErrorCode::kCorrupt, "the file ends at byte {}", offset);
    out = out.subspan(count);
    offset += count;
  }
  return {};
}

Status WriteAt(const Fd& file, uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError(ErrorCode::kDisk, "write failed");
    bytes = bytes.subspan(count);
    offset += count;
  }
  return {};
}

Status SyncFile(const Fd& file) {
  if (::fsync(file.get()) != 0) return ErrnoError(ErrorCode::kDisk, "fsync failed");
  return {};
}

Status SyncDirectory(const std::string& path) {
  SL_ASSIGN(const Fd directory, OpenFile(path, O_RDONLY | O_DIRECTORY));
  return SyncFile(directory);
}

Status MakeDirectories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return MakeError(ErrorCode::kDisk, "cannot create {}: {}", path, error.message());
  return {};
}

Result<std::string> ReadWholeFile(const std::string& path, uint64_t max_bytes) {
  SL_ASSIGN(const Fd file, OpenFile(path, O_RDONLY));
  std::string content;
  std::array<char, 16 * kKiB> buffer{};
  while (content.size() <= max_bytes) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError(ErrorCode::kDisk, "read failed").Within(path);
    if (count == 0) return content;
    content.append(buffer.data(), count);
  }
  return MakeError(ErrorCode::kInvalidArgument, "{} is longer than the limit of {} bytes", path,
                   max_bytes);
}

Status ReplaceFile(const std::string& path, std::string_view content) {
  const std::string staged = path + ".new";
  SL_ASSIGN(const Fd file, OpenFile(staged, O_WRONLY | O_CREAT | O_TRUNC));
  SL_TRY(WriteAt(file, 0, AsBytes(content)));
  SL_TRY(SyncFile(file));
  if (::rename(staged.c_str(), path.c_str()) != 0) {
    return ErrnoError(ErrorCode::kDisk, "rename failed").Within(path);
  }
  const std::string parent = std::filesystem::path(path).parent_path();
  return SyncDirectory(parent.empty() ? "." : parent);
}

Result<Fd> LockFile(const std::string& path) {
  SL_ASSIGN(Fd file, OpenFile(path, O_RDWR | O_CREAT, 0600));
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) return ErrnoError(ErrorCode::kDisk, "flock failed").Within(path);
  return MakeError(ErrorCode::kBusy, "another process holds {}; stop it, or use another folder",
                   path);
}

}  // namespace stripeline
