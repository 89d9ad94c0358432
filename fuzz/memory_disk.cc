#include "fuzz/memory_disk.h"

#include <unistd.h>

#include "fuzz/parser.h"

namespace stripeline::fuzz {
namespace {

class FileInMemory final : public volume::File {
 public:
  explicit FileInMemory(std::shared_ptr<MemoryDisk::Stored> stored) : stored_(std::move(stored)) {}

  Status Read(uint64_t offset, MutableByteView out) override {
    return ReadAt(stored_->bytes, offset, out);
  }

  Status Write(uint64_t offset, ByteView bytes) override {
    SL_TRY(Reserve({offset, bytes.size()}));
    return WriteAt(stored_->bytes, offset, bytes);
  }

  Status Sync() override { return {}; }

  Status Resize(uint64_t bytes) override {
    stored_->limit = bytes;
    if (::ftruncate(stored_->bytes.get(), static_cast<off_t>(bytes)) == 0) return {};
    return ErrnoError(ErrorCode::kDisk, "cannot resize");
  }

  Status Reserve(volume::Extent range) override {
    if (range.offset <= stored_->limit && range.bytes <= stored_->limit - range.offset) return {};
    return Error{ErrorCode::kDisk, "a write passes the end of its file"};
  }

  uint64_t NextData(uint64_t offset) override { return offset; }

 private:
  const std::shared_ptr<MemoryDisk::Stored> stored_;
};

}  // namespace

Result<std::unique_ptr<volume::File>> MemoryDisk::Create(const std::string& name) {
  files_[name] = std::make_shared<Stored>(Stored{MemoryFile("")});
  return Open(name);
}

Result<std::unique_ptr<volume::File>> MemoryDisk::Open(const std::string& name) {
  const auto found = files_.find(name);
  if (found == files_.end()) return Error{ErrorCode::kNotFound, "there is no such file"};
  return {std::make_unique<FileInMemory>(found->second)};
}

Result<std::vector<std::string>> MemoryDisk::List() {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const auto& [name, stored] : files_) names.push_back(name);
  return names;
}

Status MemoryDisk::Remove(const std::string& name) {
  files_.erase(name);
  return {};
}

Task<Status> MemoryDisk::Run(Lane /*lane*/, std::function<Status()> job) { co_return job(); }

uint64_t MemoryDisk::SizeOf(const std::string& name) const {
  return Must(FileSize(files_.at(name)->bytes));
}

}  // namespace stripeline::fuzz
