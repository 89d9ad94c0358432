// Descriptors and whole-buffer file I/O. Failures are kDisk unless stated.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"
#include "base/result.h"

namespace stripeline {

// Owns one descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// open(2) with O_CLOEXEC. A missing path is kNotFound; one that O_EXCL meets is kAlreadyExists.
Result<Fd> OpenFile(const std::string& path, int flags, unsigned mode = 0644);

Result<uint64_t> FileSize(const Fd& file);

// Fills `out`. A file that ends sooner is kCorrupt.
Status ReadAt(const Fd& file, uint64_t offset, MutableByteView out);
Status WriteAt(const Fd& file, uint64_t offset, ByteView bytes);
Status SyncFile(const Fd& file);
Status SyncDirectory(const std::string& path);
Status MakeDirectories(const std::string& path);

// A file longer than `max_bytes` is kInvalidArgument.
Result<std::string> ReadWholeFile(const std::string& path, uint64_t max_bytes);

// After a power loss the path holds either the old or the new content.
Status ReplaceFile(const std::string& path, std::string_view content);

// Holds an exclusive lock on `path` while the descriptor lives. kBusy if another holds it.
Result<Fd> LockFile(const std::string& path);

}  // namespace stripeline
