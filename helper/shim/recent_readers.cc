#include "helper/shim/recent_readers.h"

#include <openssl/crypto.h>

#include <algorithm>

namespace stripeline {
namespace {

bool EqualInConstantTime(const std::string& a, const std::string& b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

class RecentReaders::Borrowed final : public BlockReader {
 public:
  Borrowed(std::shared_ptr<RecentReaders> home, Entry entry)
      : home_(std::move(home)), entry_(std::move(entry)) {}

  ~Borrowed() override { GoHome(); }

  const std::string& volume() const override { return entry_.reader->volume(); }
  ChecksumLayout layout() const override { return entry_.reader->layout(); }

  Status Read(uint64_t offset, MutableByteView out) override {
    return Noted(entry_.reader->Read(offset, out));
  }
  bool ReadFromMemory(uint64_t offset, MutableByteView out) override {
    return entry_.reader->ReadFromMemory(offset, out);
  }
  Status ReadChecksums(uint64_t offset, MutableByteView out) override {
    return Noted(entry_.reader->ReadChecksums(offset, out));
  }
  bool CloseAtOnce() override { return GoHome(); }

 private:
  bool GoHome() {
    if (!entry_.reader) return true;
    if (failed_ || Clock::now() >= entry_.grant.given + kLifetime) return false;
    const std::lock_guard lock(home_->mutex_);
    if (home_->idle_.size() >= kMaxIdle) return false;
    home_->idle_.push_front(std::move(entry_));
    return true;
  }

  // The DataNode hears of damage only when the block is closed.
  Status Noted(Status outcome) {
    failed_ |= !outcome.ok();
    return outcome;
  }

  const std::shared_ptr<RecentReaders> home_;
  Entry entry_;
  bool failed_ = false;
};

std::unique_ptr<BlockReader> RecentReaders::Adopt(Grant grant,
                                                  std::unique_ptr<BlockReader> reader) {
  return std::make_unique<Borrowed>(shared_from_this(), Entry{std::move(grant), std::move(reader)});
}

std::unique_ptr<BlockReader> RecentReaders::Take(const BlockRef& block, const std::string& token,
                                                 TimePoint now) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(idle_, [&](const Entry& entry) {
    const Grant& grant = entry.grant;
    return grant.block == block && now < grant.given + kLifetime &&
           EqualInConstantTime(grant.token, token);
  });
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<BlockReader> reader = Adopt(std::move(found->grant), std::move(found->reader));
  idle_.erase(found);
  return reader;
}

std::vector<std::unique_ptr<BlockReader>> RecentReaders::TakeExpired(TimePoint now) {
  std::vector<std::unique_ptr<BlockReader>> expired;
  const std::lock_guard lock(mutex_);
  for (Entry& entry : idle_) {
    if (now >= entry.grant.given + kLifetime) expired.push_back(std::move(entry.reader));
  }
  std::erase_if(idle_, [](const Entry& entry) { return !entry.reader; });
  return expired;
}

}  // namespace stripeline
