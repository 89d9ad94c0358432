#include "helper/shim/hdfs_store.h"

#include "store/block_files.h"
#include "store/page_cache.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

class LinkedBlock final : public StagedBlock {
 public:
  LinkedBlock(std::string volume, std::unique_ptr<FileLease> lease)
      : volume_(std::move(volume)), lease_(std::move(lease)) {}

  const std::string& volume() const override { return volume_; }
  Status Begin(ChecksumLayout /*layout*/) override { return {}; }
  Status Append(ByteView /*bytes*/) override { return IsWhole(); }
  Status Seek(uint64_t /*offset*/) override { return IsWhole(); }
  Status Sync() override { return {}; }
  Status Seal() override { return lease_->Seal({}); }

 private:
  static Error IsWhole() { return {ErrorCode::kInvalidArgument, "a linked block takes no bytes"}; }

  const std::string volume_;
  const std::unique_ptr<FileLease> lease_;
};

wire::HelperMessage StageRequest(const BlockRef& block, const Placement& placement,
                                 const std::string* token) {
  wire::HelperMessage request;
  if (token != nullptr) request.mutable_stage()->mutable_client()->set_token(*token);
  *request.mutable_stage()->mutable_block() = Encode(block);
  *request.mutable_stage()->mutable_placement() = Encode(placement);
  return request;
}

}  // namespace

void HdfsStore::SetPlugin(std::shared_ptr<ShimLink> plugin) {
  CloseIdleBlocks(TimePoint::max());
  lender_.Set(std::move(plugin));
}

void HdfsStore::CloseIdleBlocks(TimePoint now) {
  for (std::unique_ptr<BlockReader>& reader : recent_->TakeExpired(now)) {
    const std::string volume = reader->volume();
    volumes_.Dispose(volume, std::move(reader), patience_.write);
  }
}

Result<std::unique_ptr<BlockReader>> HdfsStore::Open(const BlockRef& block) {
  return OpenInBackground(block, nullptr);
}

Result<std::unique_ptr<BlockReader>> HdfsStore::OpenForWriter(const BlockRef& block,
                                                              const std::string& token) {
  return OpenInBackground(block, &token);
}

Result<std::unique_ptr<BlockReader>> HdfsStore::OpenInBackground(const BlockRef& block,
                                                                 const std::string* token) {
  wire::HelperMessage request;
  *request.mutable_open()->mutable_block() = Encode(block);
  if (token != nullptr) request.mutable_open()->mutable_client()->set_token(*token);
  SL_ASSIGN(Loan loan, lender_.Borrow(std::move(request), block, patience_.read));
  const std::string volume = loan.files.volume;
  return volumes_.Run<Result<std::unique_ptr<BlockReader>>>(
      volume, patience_.read, [loan = std::make_shared<Loan>(std::move(loan)), block] {
        StopReadAhead(loan->files.data);
        return ReadBlockFiles(std::move(loan->files), block.bytes, std::move(loan->lease));
      });
}

// The plugin has just read what ReadBlockFiles does, so that need not queue for the disk.
Result<std::unique_ptr<BlockReader>> HdfsStore::OpenForClient(const BlockRef& block,
                                                              const std::string& token) {
  const TimePoint now = Clock::now();
  if (auto reader = recent_->Take(block, token, now)) return reader;
  wire::HelperMessage request;
  *request.mutable_open()->mutable_block() = Encode(block);
  request.mutable_open()->mutable_client()->set_token(token);
  SL_ASSIGN(Loan loan, lender_.Borrow(std::move(request), block, patience_.read));
  loan.files.keep_pages = true;
  SL_ASSIGN(auto reader, ReadBlockFiles(std::move(loan.files), block.bytes, std::move(loan.lease)));
  return recent_->Adopt({block, token, now}, std::move(reader));
}

Result<std::unique_ptr<StagedBlock>> HdfsStore::Stage(const BlockRef& block,
                                                      const Placement& placement) {
  return StageWith(block, placement, nullptr);
}

Result<std::unique_ptr<StagedBlock>> HdfsStore::StageForWriter(const BlockRef& block,
                                                               const Placement& placement,
                                                               const std::string& token) {
  return StageWith(block, placement, &token);
}

Result<std::unique_ptr<StagedBlock>> HdfsStore::StageWith(const BlockRef& block,
                                                          const Placement& placement,
                                                          const std::string* token) {
  SL_ASSIGN(Loan loan,
            lender_.Borrow(StageRequest(block, placement, token), block, patience_.write));
  loan.files.write_uncached = token != nullptr;
  return WriteBlockFiles(std::move(loan.files), block.bytes, std::move(loan.lease));
}

Result<std::unique_ptr<StagedBlock>> HdfsStore::LinkForWriter(const BlockRef& block,
                                                              const Placement& placement,
                                                              const std::string& token,
                                                              const BlockRef& base,
                                                              const std::string& base_token) {
  wire::HelperMessage request = StageRequest(block, placement, &token);
  *request.mutable_stage()->mutable_link()->mutable_block() = Encode(base);
  request.mutable_stage()->mutable_link()->set_token(base_token);
  SL_ASSIGN(Loan loan, lender_.Borrow(std::move(request), block, patience_.write));
  return {std::make_unique<LinkedBlock>(loan.files.volume, std::move(loan.lease))};
}

}  // namespace stripeline
