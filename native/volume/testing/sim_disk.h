#pragma once

#include <array>
#include <map>
#include <random>

#include "volume/host.h"

namespace stripeline::volume {

// A disk in memory that remembers what has not been synced.
class SimMedium {
 public:
  static constexpr uint64_t kSectorBytes = 512;

  struct Contents {
    using Page = std::array<uint8_t, kPageBytes>;
    using Sector = std::array<uint8_t, kSectorBytes>;

    uint64_t size = 0;
    std::map<uint64_t, Page> pages;       // By number.
    std::map<uint64_t, Sector> unsynced;  // What the disk itself has, by offset.

    uint8_t& At(uint64_t offset) { return pages[offset / kPageBytes][offset % kPageBytes]; }
  };

  // Undoes some of the unsynced sectors, or all. Returns how many.
  size_t LosePower(std::mt19937_64& random);

  // `proceed` is asked before each write or sync, and the call fails if it says no.
  std::unique_ptr<File> Open(const std::string& name, std::function<bool()> proceed);

  std::map<std::string, std::shared_ptr<Contents>> files;
  uint64_t free_bytes = 100 * kGiB;
};

}  // namespace stripeline::volume
