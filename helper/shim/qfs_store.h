#pragma once

#include "helper/identity.h"
#include "helper/shim/lender.h"

namespace stripeline {

// The chunks of the chunkserver beside this helper. Its relay lends the files to read. A new chunk
// never goes to a file, since a chunkserver would not notice that.
class QfsStore final : public Store {
 public:
  QfsStore(VolumeQueues& volumes, DiskPatience patience, const Identity& identity)
      : volumes_(volumes), patience_(patience), identity_(identity) {}

  // Null while no relay is attached.
  void SetRelay(std::shared_ptr<ShimLink> relay) { lender_.Set(std::move(relay)); }

  Result<std::unique_ptr<BlockReader>> Open(const BlockRef& block) override;
  Result<std::unique_ptr<BlockReader>> OpenForClient(const BlockRef& block,
                                                     const std::string& token) override;
  // The bytes stream through the relay, which keeps the last of them back until the seal.
  Result<std::unique_ptr<StagedBlock>> Stage(const BlockRef& block,
                                             const Placement& placement) override;
  // The writer has allocated the chunk, in a file that it discards unless all goes well. The bytes
  // go to the chunkserver as any client's do.
  Result<std::unique_ptr<StagedBlock>> StageForWriter(const BlockRef& block,
                                                      const Placement& placement,
                                                      const std::string& token) override;

 private:
  Result<std::unique_ptr<BlockReader>> OpenChunk(const BlockRef& block, bool keep_pages);

  VolumeQueues& volumes_;
  const DiskPatience patience_;
  const Identity& identity_;
  Lender lender_{"chunkserver", /*descriptors=*/1, patience_};
};

}  // namespace stripeline
