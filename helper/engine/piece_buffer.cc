#include "helper/engine/piece_buffer.h"

#include <algorithm>
#include <bit>
#include <list>
#include <mutex>

#include "store/page_cache.h"

namespace stripeline {
namespace {

constexpr size_t kLeastKeptBytes = 128 * kKiB;  // The allocator reuses smaller ones by itself.

struct Shelf {
  std::mutex mutex;
  std::list<Buffer> idle;  // The latest first.
  size_t bytes = 0;
};

// Never destroyed, since a hung disk's thread may outlive everything else.
Shelf& TheShelf() {
  static auto* const shelf = new Shelf;
  return *shelf;
}

}  // namespace

size_t PieceBuffer::IdleBytes() {
  Shelf& shelf = TheShelf();
  const std::lock_guard lock(shelf.mutex);
  return shelf.bytes;
}

PieceBuffer::PieceBuffer(size_t size) : size_(size) {
  const size_t room_bytes = std::bit_ceil(size) + kUncachedAlignment;
  Shelf& shelf = TheShelf();
  const std::lock_guard lock(shelf.mutex);
  const auto found = std::ranges::find(shelf.idle, room_bytes, &Buffer::size);
  if (found == shelf.idle.end()) {
    room_ = Buffer(room_bytes);
    return;
  }
  room_ = std::move(*found);
  shelf.idle.erase(found);
  shelf.bytes -= room_bytes;
}

MutableByteView PieceBuffer::View(size_t offset, size_t bytes) const {
  const size_t lead_bytes = -std::bit_cast<uintptr_t>(room_.data()) % kUncachedAlignment;
  return room_.View(lead_bytes + offset, bytes);
}

PieceBuffer::~PieceBuffer() {
  if (room_.size() < kLeastKeptBytes) return;
  Shelf& shelf = TheShelf();
  const std::lock_guard lock(shelf.mutex);
  shelf.bytes += room_.size();
  shelf.idle.push_front(std::move(room_));
  for (; shelf.bytes > kMaxIdleBytes; shelf.idle.pop_back()) {
    shelf.bytes -= shelf.idle.back().size();
  }
}

}  // namespace stripeline
