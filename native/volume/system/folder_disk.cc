#include "volume/system/folder_disk.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/folder.h"

namespace stripeline::volume {
namespace {

constexpr Millis kHungAfter{30'000};
// A larger write fills the cache in larger units, and ext4 walks a whole unit for each small write
// to it from then on.
constexpr size_t kMostWriteBytes = 32 * kKiB;

class LocalFile final : public File {
 public:
  explicit LocalFile(Fd fd) : fd_(std::move(fd)) {
    // Pages are read one by one. Reading ahead would also fill the cache in large units, each of
    // which is written back whole.
    ::posix_fadvise(fd_.get(), 0, 0, POSIX_FADV_RANDOM);
  }

  Status Read(uint64_t offset, MutableByteView out) override { return ReadAt(fd_, offset, out); }

  Status Write(uint64_t offset, ByteView bytes) override {
    for (size_t done = 0; done < bytes.size(); done += kMostWriteBytes) {
      const size_t count = std::min(kMostWriteBytes, bytes.size() - done);
      SL_TRY(WriteAt(fd_, offset + done, bytes.subspan(done, count)));
    }
    return {};
  }

  Status Sync() override {
    if (::fdatasync(fd_.get()) == 0) return {};
    return ErrnoError(ErrorCode::kDisk, "fdatasync failed");
  }

  // It does not wait, so an error stays for the sync to find.
  Status WriteBack(Extent range) override {
    ::sync_file_range(fd_.get(), static_cast<off_t>(range.offset), static_cast<off_t>(range.bytes),
                      SYNC_FILE_RANGE_WRITE);
    return {};
  }

  Status Resize(uint64_t bytes) override {
    if (::ftruncate(fd_.get(), static_cast<off_t>(bytes)) == 0) return {};
    return ErrnoError(ErrorCode::kDisk, fmt::format("cannot make a file of {} bytes", bytes));
  }

  Status Reserve(Extent range) override {
    const int outcome =
        ::fallocate(fd_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(range.offset),
                    static_cast<off_t>(range.bytes));
    if (outcome == 0 || errno == EOPNOTSUPP) return {};
    return ErrnoError(ErrorCode::kDisk, "cannot reserve room");
  }

  uint64_t NextData(uint64_t offset) override {
    const off_t next = ::lseek(fd_.get(), static_cast<off_t>(offset), SEEK_DATA);
    if (next >= 0) return next;
    return errno == ENXIO ? UINT64_MAX : offset;
  }

 private:
  const Fd fd_;
};

}  // namespace

Result<std::unique_ptr<File>> FolderDisk::Create(const std::string& name) {
  SL_ASSIGN(Fd fd, OpenFile(folder_ + "/" + name, O_RDWR | O_CREAT | O_TRUNC, 0600));
  SL_TRY(SyncFile(fd));
  SL_TRY(SyncDirectory(folder_));
  return std::unique_ptr<File>(std::make_unique<LocalFile>(std::move(fd)));
}

Result<std::unique_ptr<File>> FolderDisk::Open(const std::string& name) {
  SL_ASSIGN(Fd fd, OpenFile(folder_ + "/" + name, O_RDWR));
  return std::unique_ptr<File>(std::make_unique<LocalFile>(std::move(fd)));
}

Result<std::vector<std::string>> FolderDisk::List() { return ListFolder(folder_); }

Status FolderDisk::Remove(const std::string& name) {
  SL_TRY(RemoveAll(folder_ + "/" + name));
  return SyncDirectory(folder_);
}

uint64_t FolderDisk::FreeBytes() {
  struct statvfs disk {};
  return ::statvfs(folder_.c_str(), &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
}

Task<Status> FolderDisk::Run(Lane lane, std::function<Status()> job) {
  Semaphore::Permit permit;
  if (lane != Lane::kLog) permit = co_await others_.Acquire();
  const auto start = starts_.insert(loop_.executor().Now());
  Status outcome = co_await loop_.RunBlocking(std::move(job));
  starts_.erase(start);
  co_return outcome;
}

bool FolderDisk::IsHung() {
  return !starts_.empty() && loop_.executor().Now() > *starts_.begin() + kHungAfter;
}

}  // namespace stripeline::volume
