#include "helper/shim/qfs_store.h"

#include "qfs/chunkserver.h"
#include "store/page_cache.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

// A chunk whose bytes another process takes, checksums and makes durable.
class HandedChunk : public StagedBlock {
 public:
  HandedChunk(std::string volume, uint64_t bytes)
      : volume_(std::move(volume)), missing_bytes_(bytes) {}

  const std::string& volume() const final { return volume_; }
  Status Begin(ChecksumLayout /*layout*/) final { return {}; }

  Status Append(ByteView bytes) final {
    if (bytes.size() > missing_bytes_)
      return MakeError(ErrorCode::kInvalidArgument, "the chunk is full");
    SL_TRY(Hand(bytes));
    missing_bytes_ -= bytes.size();
    return {};
  }

  Status Sync() final {
    if (missing_bytes_ == 0) return {};
    return MakeError(ErrorCode::kInvalidArgument, "the chunk lacks {} bytes", missing_bytes_);
  }

  Status Seal() final {
    SL_TRY(Sync());
    return Finish();
  }

 private:
  virtual Status Hand(ByteView bytes) = 0;
  virtual Status Finish() = 0;

  const std::string volume_;
  uint64_t missing_bytes_;
};

class StreamedChunk final : public HandedChunk {
 public:
  StreamedChunk(Loan loan, uint64_t bytes, Millis patience)
      : HandedChunk(loan.files.volume, bytes),
        lease_(std::move(loan.lease)),
        stream_(std::move(loan.files.data), "the relay"),
        patience_(patience) {}

  Status Seek(uint64_t /*offset*/) override {
    return MakeError(ErrorCode::kInvalidArgument, "a recovered chunk takes its bytes in order");
  }

 private:
  Status Hand(ByteView bytes) override {
    return WriteAll(stream_, bytes, Clock::now() + patience_);
  }
  Status Finish() override { return lease_->Seal({}); }

  const std::unique_ptr<FileLease> lease_;
  const Socket stream_;
  const Millis patience_;
};

class WrittenChunk final : public HandedChunk {
 public:
  WrittenChunk(qfs::ChunkWriter writer, uint64_t bytes)
      : HandedChunk("chunkserver", bytes), writer_(std::move(writer)) {}

  Status Seek(uint64_t offset) override {
    offset_ = offset;
    return {};
  }

 private:
  Status Hand(ByteView bytes) override {
    return writer_.Write(std::exchange(offset_, offset_ + bytes.size()), bytes);
  }
  Status Finish() override { return writer_.Close(); }

  qfs::ChunkWriter writer_;
  uint64_t offset_ = 0;
};

}  // namespace

Result<std::unique_ptr<BlockReader>> QfsStore::Open(const BlockRef& block) {
  return OpenChunk(block, /*keep_pages=*/false);
}

Result<std::unique_ptr<BlockReader>> QfsStore::OpenForClient(const BlockRef& block,
                                                             const std::string& /*token*/) {
  return OpenChunk(block, /*keep_pages=*/true);
}

Result<std::unique_ptr<BlockReader>> QfsStore::OpenChunk(const BlockRef& block, bool keep_pages) {
  wire::HelperMessage request;
  *request.mutable_open()->mutable_block() = Encode(block);
  SL_ASSIGN(Loan loan, lender_.Borrow(std::move(request), block, patience_.read));
  loan.files.keep_pages = keep_pages;
  const std::string volume = loan.files.volume;
  return volumes_.Run<Result<std::unique_ptr<BlockReader>>>(
      volume, patience_.read, [loan = std::make_shared<Loan>(std::move(loan)), block] {
        StopReadAhead(loan->files.data);
        return ReadQfsChunk(std::move(loan->files), block, std::move(loan->lease));
      });
}

Result<std::unique_ptr<StagedBlock>> QfsStore::Stage(const BlockRef& block,
                                                     const Placement& /*placement*/) {
  wire::HelperMessage request;
  *request.mutable_stage()->mutable_block() = Encode(block);
  SL_ASSIGN(Loan loan, lender_.Borrow(std::move(request), block, patience_.write));
  return {std::make_unique<StreamedChunk>(std::move(loan), block.bytes, patience_.write)};
}

Result<std::unique_ptr<StagedBlock>> QfsStore::StageForWriter(const BlockRef& block,
                                                              const Placement& /*placement*/,
                                                              const std::string& /*token*/) {
  SL_TRY(lender_.Attached());
  const Address server = identity_.datanode().value_or(Identity::DataNode()).address;
  const qfs::Chunk chunk{
      .id = block.id, .version = static_cast<int64_t>(block.generation), .servers = {server}};
  SL_ASSIGN(qfs::ChunkWriter writer, qfs::ChunkWriter::Open(chunk, patience_.write));
  return {std::make_unique<WrittenChunk>(std::move(writer), block.bytes)};
}

}  // namespace stripeline
