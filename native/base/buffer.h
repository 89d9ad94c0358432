#pragma once

#include <memory>
#include <utility>

#include "base/bytes.h"

namespace stripeline {

// Heap bytes that start out holding anything, so that pages never used cost nothing.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) : bytes_(new uint8_t[size]), size_(size) {}
  Buffer(Buffer&& other) noexcept
      : bytes_(std::move(other.bytes_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    return *this;
  }

  uint8_t* data() const { return bytes_.get(); }
  size_t size() const { return size_; }
  MutableByteView View(size_t offset, size_t bytes) const { return {data() + offset, bytes}; }

 private:
  std::unique_ptr<uint8_t[]> bytes_;
  size_t size_ = 0;
};

}  // namespace stripeline
