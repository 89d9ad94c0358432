// Keeps background I/O from evicting the pages that clients use. All of it is advice: a file system
// that does not take it loses nothing but speed.
#pragma once

#include "base/file.h"

namespace stripeline {

// Whether most of a sample of the file's first `bytes` bytes is in the page cache.
bool IsMostlyCached(const Fd& file, uint64_t bytes);

// ReadAt that never waits for a disk: kBusy unless all of the range is cached.
Status ReadCachedAt(const Fd& file, uint64_t offset, MutableByteView out);

// Makes each read of the file fetch what it asks for and no more. The kernel's read-ahead would put
// requests on the disk that no queue of ours has admitted.
void StopReadAhead(const Fd& file);

// Drops the clean pages of a range, and those just before it that an earlier call had to leave.
void DropPages(const Fd& file, uint64_t offset, uint64_t bytes);

// WriteAt, straight to the disk. Returns false, and leaves the write to the caller, if the file
// system cannot do that, or the offset, address and length are not multiples of the alignment.
constexpr size_t kUncachedAlignment = 4 * kKiB;
Result<bool> WriteUncachedAt(const Fd& file, uint64_t offset, ByteView bytes);

// Starts writing a range to the disk, and does not wait for it.
void StartWriteback(const Fd& file, uint64_t offset, uint64_t bytes);

}  // namespace stripeline
