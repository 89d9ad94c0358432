#pragma once

#include <memory>
#include <optional>

#include "helper/objects/object_shelf.h"
#include "helper/peer/session.h"
#include "helper/repair/repair_service.h"

namespace stripeline {

// Answers the calls of objects.proto on one connection. All disk work goes through the volume's
// queue, in jobs that own what they touch, since they may outlive the session.
class ObjectSession {
 public:
  ObjectSession(const SessionHost& host, std::shared_ptr<ObjectShelf> shelf, RepairService& repairs,
                ControlChannel channel);

  // Returns when the caller has gone, or the helper is stopping.
  void Run(wire::ObjectCall call);

 private:
  using Reply = Result<wire::ObjectReply>;
  struct Writing {
    BlockRef block;
    std::shared_ptr<StagedBlock> staged;
    uint64_t offset = 0;
  };

  Reply Answer(wire::ObjectCall& call);
  Reply Inventory(uint64_t object) const;
  Status BeginBlock(const wire::ObjectBlock& block);
  Status Write(wire::ObjectCall::Write& write);
  void CloseBlock();
  Result<std::string> Read(const BlockRef& block, uint64_t offset, uint64_t bytes) const;
  Status Verify(const BlockRef& block, uint32_t crc32c) const;
  Status Check(const wire::ObjectCall::Check& check) const;
  Reply Repair(const wire::RepairRequest& request);

  template <typename Job>
  auto OnDisk(Job job) const;

  const SessionHost& host_;
  const std::shared_ptr<ObjectShelf> shelf_;
  Store& store_;
  RepairService& repairs_;
  ControlChannel channel_;
  std::optional<uint64_t> written_object_;  // A connection puts only one.
  std::optional<Writing> writing_;
};

}  // namespace stripeline
