#pragma once

#include <cstdint>
#include <random>

namespace stripeline {

// Unpredictable and unrelated between processes: for plan ids and fingerprint seeds.
inline uint64_t FreshRandom() {
  thread_local std::random_device device;
  return (static_cast<uint64_t>(device()) << 32) | device();
}

}  // namespace stripeline
