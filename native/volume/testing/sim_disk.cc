#include "volume/testing/sim_disk.h"

#include <cstring>

namespace stripeline::volume {
namespace {

using Contents = SimMedium::Contents;
constexpr uint64_t kSectorBytes = SimMedium::kSectorBytes;

class SimFile final : public File {
 public:
  SimFile(const SimMedium& medium, std::shared_ptr<Contents> contents,
          std::function<bool()> proceed)
      : medium_(medium), contents_(std::move(contents)), proceed_(std::move(proceed)) {}

  Status Read(uint64_t offset, MutableByteView out) override {
    if (offset + out.size() > contents_->size) return Error{ErrorCode::kCorrupt, "past the end"};
    while (!out.empty()) {
      const size_t bytes = std::min(out.size(), kPageBytes - offset % kPageBytes);
      const auto page = contents_->pages.find(offset / kPageBytes);
      if (page == contents_->pages.end()) {
        std::memset(out.data(), 0, bytes);
      } else {
        std::memcpy(out.data(), &page->second[offset % kPageBytes], bytes);
      }
      offset += bytes;
      out = out.subspan(bytes);
    }
    return {};
  }

  Status Write(uint64_t offset, ByteView bytes) override {
    if (!proceed_()) return Error{ErrorCode::kDisk, "no power"};
    contents_->size = std::max(contents_->size, offset + bytes.size());
    while (!bytes.empty()) {
      const uint64_t sector = offset / kSectorBytes * kSectorBytes;
      const size_t count = std::min(bytes.size(), sector + kSectorBytes - offset);
      uint8_t* start = &contents_->At(sector);
      if (std::memcmp(start + (offset - sector), bytes.data(), count) != 0) {
        const auto [old, is_first] = contents_->unsynced.try_emplace(sector);
        if (is_first) std::memcpy(old->second.data(), start, kSectorBytes);
        std::memcpy(start + (offset - sector), bytes.data(), count);
      }
      offset += count;
      bytes = bytes.subspan(count);
    }
    return {};
  }

  Status Sync() override {
    if (!proceed_()) return Error{ErrorCode::kDisk, "no power"};
    contents_->unsynced.clear();
    return {};
  }

  Status Resize(uint64_t bytes) override {
    contents_->size = bytes;
    return {};
  }

  Status Reserve(Extent /*range*/) override {
    return medium_.free_bytes == 0 ? Error{ErrorCode::kDisk, "no space left"} : Status();
  }

  uint64_t NextData(uint64_t offset) override {
    const auto page = contents_->pages.lower_bound(offset / kPageBytes);
    return page == contents_->pages.end() ? UINT64_MAX : std::max(offset, page->first * kPageBytes);
  }

 private:
  const SimMedium& medium_;
  const std::shared_ptr<Contents> contents_;
  const std::function<bool()> proceed_;
};

}  // namespace

size_t SimMedium::LosePower(std::mt19937_64& random) {
  const bool loses_all = random() % 3 == 0;
  size_t lost = 0;
  for (const auto& [name, file] : files) {
    for (const auto& [offset, old] : std::exchange(file->unsynced, {})) {
      if (!loses_all && random() % 2 == 0) continue;
      std::memcpy(&file->At(offset), old.data(), kSectorBytes);
      ++lost;
    }
  }
  return lost;
}

std::unique_ptr<File> SimMedium::Open(const std::string& name, std::function<bool()> proceed) {
  return std::make_unique<SimFile>(*this, files.at(name), std::move(proceed));
}

}  // namespace stripeline::volume
