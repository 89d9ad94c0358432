#pragma once

#include <memory>

#include "helper/disk/disk_agent.h"
#include "helper/shim/lender.h"
#include "helper/shim/recent_readers.h"
#include "store/store.h"

namespace stripeline {

// The blocks of the DataNode beside this helper. Its plugin opens their files and lends the
// descriptors, so the helper never learns a path and cannot write where it was not asked to.
class HdfsStore final : public Store {
 public:
  HdfsStore(VolumeQueues& volumes, DiskPatience patience)
      : volumes_(volumes), patience_(patience) {}

  // Null while no plugin is attached.
  void SetPlugin(std::shared_ptr<ShimLink> plugin);
  // Gives back the blocks that clients' reads have left open too long by `now`. Never waits.
  void CloseIdleBlocks(TimePoint now);

  Result<std::unique_ptr<BlockReader>> Open(const BlockRef& block) override;
  Result<std::unique_ptr<BlockReader>> OpenForClient(const BlockRef& block,
                                                     const std::string& token) override;
  Result<std::unique_ptr<StagedBlock>> Stage(const BlockRef& block,
                                             const Placement& placement) override;
  Result<std::unique_ptr<BlockReader>> OpenForWriter(const BlockRef& block,
                                                     const std::string& token) override;
  Result<std::unique_ptr<StagedBlock>> StageForWriter(const BlockRef& block,
                                                      const Placement& placement,
                                                      const std::string& token) override;
  Result<std::unique_ptr<StagedBlock>> LinkForWriter(const BlockRef& block,
                                                     const Placement& placement,
                                                     const std::string& token, const BlockRef& base,
                                                     const std::string& base_token) override;

 private:
  // `token` is null for the helper's own work.
  Result<std::unique_ptr<BlockReader>> OpenInBackground(const BlockRef& block,
                                                        const std::string* token);
  Result<std::unique_ptr<StagedBlock>> StageWith(const BlockRef& block, const Placement& placement,
                                                 const std::string* token);

  VolumeQueues& volumes_;
  const DiskPatience patience_;
  const std::shared_ptr<RecentReaders> recent_ = std::make_shared<RecentReaders>();
  Lender lender_{"DataNode", /*descriptors=*/2, patience_};
};

}  // namespace stripeline
