#include "store/page_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

namespace stripeline {
namespace {

constexpr uint64_t kSampledPages = 16;
// The kernel caches in units of up to this size, and drops only those that a range covers whole.
constexpr uint64_t kLargestFolioBytes = 2 * kMiB;

}  // namespace

bool IsMostlyCached(const Fd& file, uint64_t bytes) {
  void* mapping = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.get(), 0);
  if (mapping == MAP_FAILED) return false;
  const auto page_bytes = static_cast<uint64_t>(::sysconf(_SC_PAGESIZE));
  const uint64_t pages = (bytes + page_bytes - 1) / page_bytes;
  const uint64_t samples = std::min(pages, kSampledPages);
  uint64_t cached = 0;
  for (uint64_t i = 0; i < samples; ++i) {
    unsigned char state = 0;
    uint8_t* page = static_cast<uint8_t*>(mapping) + i * pages / samples * page_bytes;
    if (::mincore(page, 1, &state) == 0) cached += state & 1;
  }
  ::munmap(mapping, bytes);
  return 2 * cached > samples;
}

Status ReadCachedAt(const Fd& file, uint64_t offset, MutableByteView out) {
  const iovec range{out.data(), out.size()};
  const ssize_t count = ::preadv2(file.get(), &range, 1, static_cast<off_t>(offset), RWF_NOWAIT);
  if (count == static_cast<ssize_t>(out.size())) return {};
  return MakeError(ErrorCode::kBusy, "the range is not cached");
}

void StopReadAhead(const Fd& file) { ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_RANDOM); }

void DropPages(const Fd& file, uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return;  // To the kernel, 0 means the rest of the file.
  const uint64_t lead_bytes = offset % kLargestFolioBytes;
  ::posix_fadvise(file.get(), static_cast<off_t>(offset - lead_bytes),
                  static_cast<off_t>(lead_bytes + bytes), POSIX_FADV_DONTNEED);
}

Result<bool> WriteUncachedAt(const Fd& file, uint64_t offset, ByteView bytes) {
  if ((offset | bytes.size() | std::bit_cast<uintptr_t>(bytes.data())) % kUncachedAlignment != 0) {
    return false;
  }
  const int flags = ::fcntl(file.get(), F_GETFL);
  if (flags < 0 || ::fcntl(file.get(), F_SETFL, flags | O_DIRECT) != 0) return false;
  const ssize_t count =
      ::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  const bool failed = count < 0 && errno != EINVAL && errno != EINTR;
  Result<bool> outcome = std::cmp_equal(count, bytes.size());
  if (failed) outcome = ErrnoError(ErrorCode::kDisk, "write failed");
  ::fcntl(file.get(), F_SETFL, flags);
  return outcome;
}

void StartWriteback(const Fd& file, uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return;
  ::sync_file_range(file.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                    SYNC_FILE_RANGE_WRITE);
}

}  // namespace stripeline
