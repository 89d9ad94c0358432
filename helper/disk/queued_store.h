#pragma once

#include <memory>
#include <string>

#include "helper/disk/disk_agent.h"
#include "store/store.h"

namespace stripeline {

// Opens and stages the blocks of a store that lies on one volume through that volume's queue, so
// that the caller's wait is bounded.
class QueuedStore final : public Store {
 public:
  QueuedStore(std::shared_ptr<Store> store, std::string volume, VolumeQueues& queues,
              DiskPatience patience)
      : store_(std::move(store)),
        volume_(std::move(volume)),
        queues_(queues),
        patience_(patience) {}

  Result<std::unique_ptr<BlockReader>> Open(const BlockRef& block) override {
    return queues_.Run<Result<std::unique_ptr<BlockReader>>>(
        volume_, patience_.read, [store = store_, block] { return store->Open(block); });
  }

  Result<std::unique_ptr<StagedBlock>> Stage(const BlockRef& block,
                                             const Placement& placement) override {
    return queues_.Run<Result<std::unique_ptr<StagedBlock>>>(
        volume_, patience_.write,
        [store = store_, block, placement] { return store->Stage(block, placement); });
  }

 private:
  const std::shared_ptr<Store> store_;
  const std::string volume_;
  VolumeQueues& queues_;
  const DiskPatience patience_;
};

}  // namespace stripeline
